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
