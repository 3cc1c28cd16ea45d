import re

import pytest

from tests.support.pages import html, on_site


def test_a_missing_page_is_a_page_and_a_missing_call_is_a_problem_document(site):
    visitor = site.visitor()
    page, call = visitor.get("/nowhere"), visitor.get("/v1/nowhere")
    assert (page.status_code, call.status_code) == (404, 404)
    assert "nothing here" in page.text
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert call.headers["content-type"] == "application/problem+json"


def test_a_request_refused_before_routing_gets_a_page(site):
    page = site.visitor().get("/?q=%00")
    assert page.status_code == 400
    assert "NUL character" in page.text
    assert "<main" in page.text


def test_openapi_describes_the_api_alone(site):
    paths = site.visitor().read("/openapi.json")["paths"]
    assert "/v1/me" in paths
    assert not [path for path in paths if path.startswith(("/static", "/r/", "/do/"))]


def test_styles_and_script_stay_in_budget_and_are_kept_for_good(site):
    visitor = site.visitor()
    page = html(visitor, "/")
    assert not re.search(r"<style|style=|<script(?![^>]* src=)", page)
    for kind, budget in (("css", 15_000), ("js", 10_000)):
        (path,) = re.findall(rf'"(/static/\w+/site\.{kind})"', page)
        response = visitor.get(path)
        assert response.headers["content-encoding"] == "gzip"
        assert 1000 < response.num_bytes_downloaded <= budget
        assert "immutable" in response.headers["cache-control"]
        assert visitor.get(f"/static/older/site.{kind}").headers["cache-control"] == "no-store"


@pytest.mark.parametrize(
    ("headers", "accepted"),
    [
        ({"Sec-Fetch-Site": "cross-site", "Origin": "https://elsewhere.example"}, False),
        ({"Sec-Fetch-Site": "same-site"}, False),
        ({"Origin": "https://elsewhere.example"}, False),
        ({"Origin": "{url}.elsewhere.example"}, False),
        ({"Origin": "null"}, False),
        ({"Origin": "{url}"}, True),
        ({"Sec-Fetch-Site": "same-origin", "Origin": "https://behind-a-proxy.example"}, True),
    ],
)
def test_only_this_sites_forms_are_taken(site, headers, accepted):
    member = site.member()
    post = member.submit()
    headers = {name: value.format(url=site.url) for name, value in headers.items()}
    response = on_site(member).post(f"/do/{post['id']}/vote", data={"down": ""}, headers=headers)
    assert response.status_code == (303 if accepted else 403)
    assert member.read(f"/v1/things/{post['id']}")["my_vote"] == (-1 if accepted else 1)


def test_the_api_takes_no_cookie(site):
    assert on_site(site.member()).get("/v1/me").status_code == 401


@pytest.mark.parametrize(
    "next_",
    ["https://elsewhere.example/", "//elsewhere.example", "/\\elsewhere.example", "/\t/elsewhere.example"],
)
def test_next_never_leaves_the_site(site, next_):
    member = site.member()
    post = member.submit()
    response = on_site(member).post(
        f"/do/{post['id']}/vote",
        data={"up": "", "next": next_},
        headers={"Referer": "https://elsewhere.example/x"},
    )
    assert response.headers["location"] == f"/go/{post['id']}#{post['id']}"


def test_a_visitor_is_sent_to_log_in_and_back(site):
    post, visitor = site.member().submit(), site.visitor()
    assert visitor.get(f"/do/{post['id']}/reply").headers["location"] == f"/login?next=/do/{post['id']}/reply"
    voted = visitor.post(
        f"/do/{post['id']}/vote", data={"up": ""}, headers={"Referer": f"{site.url}/r/all?t=day"}
    )
    assert voted.headers["location"] == "/login?next=/r/all%3Ft%3Dday"


def test_a_lapsed_login_reads_as_a_visitor(site):
    member = site.member()
    browser = on_site(member)
    assert member.name in html(browser, "/r/all/top?t=hour").partition("<main")[0]
    member.delete("/v1/sessions/current")
    assert "Log in" in html(browser, "/r/all/top?t=hour").partition("<main")[0]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_the_login_cookie_is_guarded(site, scheme):
    member = site.member()
    response = site.visitor().post(
        "/login",
        data={"username": member.name, "password": member.password},
        headers={"Origin": site.url.replace("http", scheme)},
    )
    flags = response.headers["set-cookie"].split("; ")
    assert {"HttpOnly", "SameSite=Lax", "Path=/"} <= set(flags)
    assert ("Secure" in flags) == (scheme == "https")
