"""Every route of the application with its fields, found by looking, so that a new one is covered at once."""

import inspect
import re
from collections import defaultdict
from html.parser import HTMLParser
from typing import NamedTuple

from hubbub.runtime.webapp import create_app
from hubbub.web.write_gate import SWITCH_PATH

_FORM_FIELD = re.compile(r'form\.(?:text|texts|checked|number)\("(\w+)"')
_QUERY_FIELD = re.compile(r'query_params\.get\("(\w+)"')


class Route(NamedTuple):
    method: str
    path: str
    query: list[str]
    # The fields that its module reads from a form, for a page. For the API, the schema of its body.
    form: list[str]
    schema: dict | None
    takes_files: bool

    def __str__(self):
        return f"{self.method} {self.path}"


def _resolved(schema, components):
    if isinstance(schema, dict):
        if "$ref" in schema:
            return _resolved(components[schema["$ref"].rpartition("/")[2]], components)
        return {key: _resolved(value, components) for key, value in schema.items()}
    return [_resolved(each, components) for each in schema] if isinstance(schema, list) else schema


def all_routes():
    app = create_app().app
    document = app.openapi_schema.to_schema()
    found = []
    for route in app.routes:
        for handler in route.route_handlers:
            for method in sorted(handler.http_methods - {"OPTIONS"}):
                path, source = route.path_format, inspect.getsource(inspect.getmodule(handler.fn))
                operation = document["paths"].get(path, {}).get(method.lower(), {})
                body = operation.get("requestBody", {}).get("content", {}).get("application/json")
                query = {each["name"] for each in operation.get("parameters", ()) if each["in"] == "query"}
                if not operation:
                    query = {*handler.parsed_fn_signature.parameters, *_QUERY_FIELD.findall(source)}
                    query -= {"request", *route.path_parameters}
                    if "frame.link(after" in source or "after=" in source:
                        query.add("after")
                is_form = not operation and method == "POST"
                found.append(
                    Route(
                        method,
                        path,
                        sorted(query),
                        sorted({"next", *_FORM_FIELD.findall(source)}) if is_form else [],
                        body and _resolved(body["schema"], document["components"]["schemas"]),
                        is_form and handler.request_max_body_size is None,
                    )
                )
    # Switching to read-only takes seconds each time, and rightly turns every later write into a 503.
    return sorted((each for each in found if each.path != SWITCH_PATH), key=str)


class _Forms(HTMLParser):
    """Each form on a page as it would be sent, once for each of its buttons."""

    def __init__(self):
        super().__init__()
        self.sent = []
        self._form, self._fields, self._buttons, self._select = {}, {}, [], None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name = given.get("name")
        if tag == "form":
            self._form, self._fields, self._buttons = given, {}, []
        elif tag == "button":
            self._buttons.append(given)
        elif tag == "option":
            self._fields.setdefault(self._select, given.get("value"))
        elif tag == "select":
            self._select = name
        elif tag in ("input", "textarea") and name and given.get("type") != "file":
            self._fields.setdefault(
                name, given.get("value") or ("1" if given.get("type") == "number" else None)
            )

    def handle_endtag(self, tag):
        for button in (self._buttons or [{}]) if tag == "form" else ():
            pressed = {button["name"]: button.get("value") or ""} if "name" in button else {}
            action = button.get("formaction") or self._form.get("action")
            self.sent.append((self._form.get("method", "get").upper(), action, self._fields | pressed))


def forms_by_route(routes, scene):
    """The forms on the site's pages, by the route that takes them. A field left empty holds None."""
    found = defaultdict(list)
    patterns = {
        str(route): re.compile(re.sub(r"{\w+}", "[^/]+", str(route)))
        for route in sorted(routes, key=lambda route: route.path.count("{"))
    }
    for page in routes:
        if page.method == "GET" and not page.path.startswith(("/v1/", "/api/", "/media/")):
            parser, path = _Forms(), scene.path(page.path)
            parser.feed(scene.admin.get(path, headers=scene.login, follow_redirects=False).text)
            for method, action, fields in parser.sent:
                target = f"{method} {re.split('[?#]', action or path)[0].rstrip('/') or '/'}"
                name = next((name for name, pattern in patterns.items() if pattern.fullmatch(target)), None)
                if fields not in found[name]:
                    found[name].append(fields)
    return found
