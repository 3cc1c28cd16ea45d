# Varnish 7.1 or later, with the xkey module. Your own addresses go in hubbub-pools.vcl. See docs/cdn.md.
vcl 4.1;

import directors;
import std;
import var;
import xkey;

# Patient, because a pool that is only busy must not be taken for dead.
probe default {
    .url = "/readyz";
    .interval = 1s;
    .timeout = 5s;
    .window = 4;
    .threshold = 2;
    .initial = 2;
}

include "hubbub-pools.vcl";

sub vcl_recv {
    if (req.method == "PURGE") {
        call purge_keys;
    }
    call choose_pool;

    # Varnish has added the client to X-Forwarded-For. Hubbub believes only what its trusted proxies added.

    if (req.method != "GET" && req.method != "HEAD") {
        return (pass);
    }
    # A passed video would be held in memory whole for as long as a slow client took to read it.
    if (req.url ~ "^/media/[^/]+/full") {
        return (pipe);
    }
    std.collect(req.http.Cookie, "; ");
    if (req.http.Authorization || req.http.Cookie ~ "hubbub_") {
        return (pass);
    }
    # Other programs' cookies would give each visitor a copy of their own.
    unset req.http.Cookie;
    return (hash);
}

sub purge_keys {
    # A proxy in front has an allowed address of its own, so a request that came through one is refused.
    if (client.ip !~ purgers || req.http.X-Forwarded-For ~ ",") {
        return (synth(403, "This address may not purge"));
    }
    if (!req.http.Surrogate-Key) {
        return (synth(400, "Name the keys in a Surrogate-Key header"));
    }
    return (synth(200, "Purged " + xkey.purge(req.http.Surrogate-Key)));
}

# No pool stands in for another: a flood would follow.
sub choose_pool {
    if (req.method != "GET" && req.method != "HEAD" && req.url !~ "^/api/morechildren\b") {
        set req.backend_hint = writes.backend();
    } else if (req.url ~ "^/media/") {
        set req.backend_hint = media.backend();
    } else if (
        req.url ~ "^(/(r|u|user)/[^/?]+)?/comments/[0-9a-zA-Z]" ||
        req.url ~ "^/(v1/posts|v1/things|poll/post)/" ||
        req.url ~ "^/api/morechildren\b"
    ) {
        set req.backend_hint = threads.backend();
    } else {
        set req.backend_hint = listings.backend();
    }
}

# By now Varnish has cut Accept-Encoding down to "gzip" or nothing. Left alone, it would keep only the
# compressed copy, and unpack it for each client that cannot.
sub vcl_hash {
    if (req.http.Accept-Encoding) {
        unset req.http.X-Plain;
    } else {
        set req.http.X-Plain = "yes";
        hash_data("plain");
    }
}

sub vcl_backend_fetch {
    if (bereq.http.X-Plain) {
        unset bereq.http.X-Plain;
        unset bereq.http.Accept-Encoding;
    }
    if (bereq.method != "GET" && bereq.method != "HEAD") {
        # Uploads are converted before they are answered.
        set bereq.first_byte_timeout = 600s;
    }
    var.set_real("asked_at", std.real(time=now));
}

sub vcl_backend_response {
    if (bereq.uncacheable) {
        return (deliver);
    }
    # The old copy serves for what is left of its second of grace.
    if (bereq.is_bgfetch && (beresp.status >= 500 || beresp.status == 429)) {
        return (abandon);
    }

    # Lifetimes are Hubbub's own. Varnish's defaults would keep a removed post on show.
    set beresp.keep = 0s;
    if (beresp.http.Cache-Control !~ "stale-while-revalidate=") {
        set beresp.grace = 0s;
    }
    if (beresp.status != 200 || beresp.http.Cache-Control !~ "^public,.*max-age=" || beresp.http.Set-Cookie) {
        call do_not_store;
    }

    # Varnish counts from the answer, but a page is as old as the request for it. Of the 5 s that a removal
    # may take, Hubbub's own cache has 2, and the wait, the lifetime and the grace share the other 3.
    var.set_real("waited", std.real(time=now) - var.get_real("asked_at"));
    if (var.get_real("waited") > 2.0) {
        # Asking once more is better than letting everyone who waits for this page loose on a slow pool.
        if (bereq.retries == 0) {
            return (retry);
        }
        call do_not_store;
    }
    if (var.get_real("waited") > 1.0) {
        set beresp.grace = 0s;
    }

    if (beresp.http.Surrogate-Key) {
        set beresp.http.xkey = beresp.http.Surrogate-Key;
    }
    return (deliver);
}

# Only a note is kept, so that requests for this address do not queue behind each other.
sub do_not_store {
    set beresp.uncacheable = true;
    set beresp.ttl = 10s;
    set beresp.grace = 0s;
    return (deliver);
}

sub vcl_backend_error {
    # Another process may be up. A write is never sent again: the first may have been committed.
    if (bereq.retries < 2 && (bereq.method == "GET" || bereq.method == "HEAD")) {
        return (retry);
    }
    if (bereq.is_bgfetch) {
        return (abandon);
    }
    set beresp.http.Content-Type = "application/problem+json";
    set beresp.http.Cache-Control = "no-store";
    set beresp.http.Retry-After = "1";
    set beresp.body = """{"title": "Service Unavailable", "status": 503, "detail": "The site is not answering."}""";
    return (deliver);
}

sub vcl_deliver {
    unset resp.http.xkey;
}
