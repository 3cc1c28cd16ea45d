# The addresses that hubbub.vcl uses. Each backend is one `hubbub web`. Add as many to a pool as it needs.
# With max_connections, a pool that stalls cannot hold all of Varnish's threads.

backend threads_1 { .host = "127.0.0.1:8001"; .max_connections = 1000; }
backend listings_1 { .host = "127.0.0.1:8002"; .max_connections = 1000; }
backend writes_1 { .host = "127.0.0.1:8003"; .max_connections = 1000; }
# The listings' process again, with connections of its own for slow downloads to use up.
backend media_1 { .host = "127.0.0.1:8002"; .max_connections = 1000; }

# The machines that run `hubbub worker`.
acl purgers {
    "127.0.0.1";
    "::1";
}

sub vcl_init {
    new threads = directors.round_robin();
    threads.add_backend(threads_1);

    new listings = directors.round_robin();
    listings.add_backend(listings_1);

    new writes = directors.round_robin();
    writes.add_backend(writes_1);

    new media = directors.round_robin();
    media.add_backend(media_1);
}
