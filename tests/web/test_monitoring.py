"""Metrics, request ids and the status page, on running sites."""

import json
import secrets

import pytest
from prometheus_client.parser import text_string_to_metric_families

from hubbub.infra.logs import scrub
from tests.support.client import Client
from tests.support.pages import assert_sound, html, on_site, tab

TOKEN = "a-token-for-the-scraper"


def scrape(site, url=None):
    """A function that adds up the samples with a name and some labels."""
    with Client(url or site.url, token=TOKEN) as scraper:
        response = scraper.get("/metrics")
    assert response.status_code == 200, response.text
    samples = [each for family in text_string_to_metric_families(response.text) for each in family.samples]
    assert "secret" not in response.text
    return lambda name, **labels: sum(
        each.value
        for each in samples
        if each.name == f"hubbub_{name}" and labels.items() <= each.labels.items()
    )


@pytest.fixture(scope="module")
def watched(module_site):
    site = module_site(metrics_token=TOKEN, log_level="debug", worker=False)
    return site, site.admin()


def lines_about(site, response):
    request_id = response.headers["x-request-id"]
    return [json.loads(line) for line in site.logs().splitlines() if request_id in line]


def test_metrics_and_status_are_for_admins_and_the_token(watched):
    site, admin = watched
    member = site.member()
    with Client(site.url, token=TOKEN + "x") as guesser, Client(site.url, token=TOKEN) as scraper:
        clients = (site.visitor(), guesser, member, admin, scraper)
        assert [each.get("/metrics").status_code for each in clients] == [401, 401, 403, 200, 200]
        assert scraper.get("/v1/me").status_code == 401
    assert on_site(site.visitor()).get("/admin/status").status_code == 303
    assert on_site(member).get("/admin/status").status_code == 403
    assert on_site(member).post("/admin/status/retry").status_code == 403


def test_no_token_is_set_by_default(site):
    assert site.visitor().get("/metrics").status_code == 401
    assert site.visitor().get("/metrics", headers={"Authorization": "Bearer None"}).status_code == 401


def test_counts_add_up_across_processes_and_outlast_them(watched, eventually):
    site, _ = watched
    other = site.start_web()
    for url in (site.url, other):
        with Client(url) as visitor:
            for number in range(20):
                visitor.read("/v1/feed/all")
                visitor.get(f"/v1/users/secret{number}")
                visitor.request("PURGE", f"/secret/{number}")
    site.stop_web(other)
    eventually(lambda: scrape(site)("requests_total", route="unmatched") == 40)
    total = scrape(site)
    assert total("requests_total", route="/v1/feed/all", method="GET", status="200") == 40
    assert total("request_seconds_bucket", route="/v1/feed/all", le="+Inf") == 40
    assert total("request_seconds_sum", route="/v1/feed/all") > 0
    assert total("requests_total", route="/v1/users/{name}", status="404") == 40
    assert total("requests_total", method="PURGE") == 0
    assert total("page_cache_requests_total") - total("page_cache_builds_total") >= 20
    assert total("processes", role="web") == 1


def test_a_fault_names_its_request_and_logs_no_secret(watched):
    site, admin = watched
    site.sql("ALTER TABLE posts ADD CONSTRAINT broken CHECK (title NOT LIKE 'Private%')")
    response = admin.post("/v1/posts", json={"kind": "text", "title": "Private words"})
    assert response.status_code == 500
    assert response.headers["x-request-id"] in response.json()["detail"]
    failure = lines_about(site, response)[0]
    assert failure["route"] == "/v1/posts" and "CheckViolationError" in failure["exception"]
    link = secrets.token_urlsafe(24)
    refused = site.visitor().get(f"/v1/users/{link}?key={link}", headers={"X-Forwarded-For": "192.0.2.7"})
    assert [(line["route"], line["status"]) for line in lines_about(site, refused)] == [
        ("/v1/users/{name}", 404)
    ]
    for secret in ("Private words", admin.token, admin.password, link, "192.0.2.7", TOKEN):
        assert secret not in site.logs()


def test_an_error_is_scrubbed_of_what_it_quotes():
    for secret in ("ann.lee+x@mail.example.org", "Qx-" + "a_" * 14 + "z", "0a1b2c3d4e5f6071"):
        assert scrub(f"ValueError('no {secret}.')") == "ValueError('no [hidden].')"
    useful = "IdleInTransactionSessionTimeoutError in 0051_site_administration.sql for 2912345678901234567"
    assert scrub(useful) == useful


def test_trouble_shows_and_clears(watched, eventually, browser):
    site, admin = watched
    admin.submit()
    site.sql("UPDATE outbox SET due_at = now() - interval '90 s'")
    (queue, topic, events), *_ = site.sql("SELECT queue, topic, events FROM outbox")
    site.sql(
        "INSERT INTO dead_letters (queue, topic, event, error) VALUES ($1, $2, $3, '<b>Oops')",
        queue,
        topic,
        events[0],
    )
    site.sql("INSERT INTO jobs VALUES ('tidy', now(), now(), 'No room for ann@example.org')")
    site.stop_valkey()
    total = scrape(site)
    assert total("queue_lag_seconds", queue=queue) >= 90 and total("queue_depth", queue=queue) >= 1
    assert total("dead_letters", queue=queue) == total("job_failed", job_name="tidy") == 1
    assert [total("store_up", store=store) for store in ("postgres", "valkey")] == [1, 0]
    eventually(lambda: site.sql("SELECT FROM traffic WHERE lag >= 90"))
    page = html(on_site(admin), "/admin/status")
    for told in (
        "Valkey is not answering",
        "No worker",
        "seconds behind.<",
        "&lt;b&gt;Oops",
        "No room for [hidden]",
    ):
        assert told in page
    with tab(browser, site, admin) as page:
        assert_sound(page, "/admin/status?span=week")
        assert page.locator("svg .over").last.get_attribute("d")
        site.start_valkey()
        site.start_worker()
        page.get_by_role("button", name="Retry all").click()
        page.get_by_text("Put 1 event back").wait_for()
    site.sql("DELETE FROM jobs WHERE name = 'tidy'")
    eventually(lambda: "all keeping up" in html(on_site(admin), "/admin/status"), 30)
    assert scrape(site)("dead_letters") == 0
