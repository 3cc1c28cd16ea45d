"""Times submitting to a community with 200 AutoModerator rules, and to one with none, on a throwaway site.

python -m bench.automod
"""

import secrets
import statistics
import tempfile
import time
from pathlib import Path

import httpx

from bench import sites
from bench.client import HOST

RULES = 200
POSTS = 300
PATIENCE_SECONDS = 30

CHECKS = (
    "title+body: [banned{n}, 'forbidden phrase {n}']",
    r"body (regex): ['free\s+coins?\s*{n}', 'win \d+ prizes {n}']",
    "domain: [spam{n}.example]",
    "title (starts-with): 'ad {n}'\nauthor:\n    combined_karma: '< 10'",
)


def config():
    return "\n---\n".join(CHECKS[n % len(CHECKS)].format(n=n) + "\naction: filter" for n in range(RULES))


def call(client, method, path, **body):
    return client.request(method, path, json=body or None).raise_for_status().json()


def log_in_as_someone_new(client):
    account = call(
        client, "POST", "/v1/accounts", username=f"b_{secrets.token_hex(4)}", password=secrets.token_hex()
    )
    client.headers["Authorization"] = f"Bearer {account['token']}"


def submit(client, name, body):
    began = time.perf_counter()
    post = call(client, "POST", f"/v1/communities/{name}/posts", kind="text", title="A post", body=body)
    return post["id"], 1000 * (time.perf_counter() - began)


def wait_until_held(client, post_id):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while call(client, "GET", f"/v1/things/{post_id}")["state"] != "held":
        assert time.monotonic() < deadline, "the rules did not run"
        time.sleep(0.1)


def measure(client):
    """Milliseconds for each post, by the number of rules."""
    log_in_as_someone_new(client)
    names = {n: call(client, "POST", "/v1/communities", name=f"rules_{n}")["name"] for n in (0, RULES)}
    saved = call(client, "PUT", f"/v1/mod/communities/{names[RULES]}/automod", yaml=config())
    assert saved["loaded"] == RULES
    # Moderators are exempt from these rules.
    log_in_as_someone_new(client)
    wait_until_held(client, submit(client, names[RULES], "banned196")[0])
    times = {rules: [] for rules in names}
    # In turns, so that a change in the machine's load falls on both.
    for _ in range(POSTS):
        for rules, name in names.items():
            times[rules].append(submit(client, name, "Some plain words. " * 30)[1])
    return times


def main():
    port = sites.free_port()
    with (
        tempfile.TemporaryDirectory() as data,
        sites.serving(
            sites.hubbub("serve", "--data", data, "--port", port), port, "/readyz", Path(data, "serve.log")
        ),
        httpx.Client(base_url=f"http://{HOST}:{port}", trust_env=False, timeout=30) as client,
    ):
        for rules, taken in measure(client).items():
            p95 = statistics.quantiles(taken, n=20)[-1]
            print(
                f"{rules:3} rules: median {statistics.median(taken):.1f} ms, p95 {p95:.1f} ms, {len(taken)} posts"
            )


if __name__ == "__main__":
    main()
