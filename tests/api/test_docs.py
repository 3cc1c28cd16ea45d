"""The OpenAPI document and its page."""

import re

from hubbub.api.openapi import operations


def test_the_document_is_whole_and_describes_real_errors(site):
    visitor = site.visitor()
    document = visitor.read("/openapi.json")
    for section, name in re.findall(r"#/components/(\w+)/([^']+)", str(document)):
        assert name in document["components"][section]
    calls = operations(document)
    assert len({operation["operationId"] for _, _, operation in calls}) == len(calls) > 30
    for _, path, operation in calls:
        in_path = [each["name"] for each in operation.get("parameters", ()) if each["in"] == "path"]
        assert sorted(in_path) == sorted(re.findall(r"{(\w+)}", path))
        assert (
            operation["summary"] and "400" not in operation["responses"] and "4XX" in operation["responses"]
        )
    shape = document["components"]["schemas"]["ProblemDocument"]
    assert set(visitor.get("/v1/feed/all?limit=0").json()) == set(shape["properties"])


def test_the_page_shows_every_call_with_no_script_and_no_other_request(site, browser):
    page, requested, complaints = browser.new_page(), [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(f"{site.url}/docs")
    headings = page.locator("h3").all_text_contents()
    for method, path, _ in operations(site.visitor().read("/openapi.json")):
        assert f"{method.upper()} {path}" in headings
    targets = {"#" + each for each in page.locator("[id]").evaluate_all("all => all.map(each => each.id)")}
    assert set(page.locator("a[href^='#']").evaluate_all("all => all.map(each => each.hash)")) <= targets
    assert (requested, complaints, page.locator("script").count()) == ([f"{site.url}/docs"], [], 0)
    page.close()
