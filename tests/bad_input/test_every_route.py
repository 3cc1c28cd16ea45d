"""One odd value at a time, in every field, header and path of every route, with the rest of the request right."""

import json
import random
import re
from contextlib import closing
from urllib.parse import quote, urlencode

import pytest

from tests.bad_input import odd
from tests.bad_input.routes import all_routes, forms_by_route
from tests.bad_input.scene import ONLY, SEED, SHARE
from tests.bad_input.wire import Wire
from tests.support.client import unique

HOLE = "\N{HOLE}"
# Forms that differ only in a hidden id teach nothing more.
FORMS_A_ROUTE = 6
SHARE_OPTIONAL = 0.2
NAMING = ("/v1/accounts", "/v1/communities", "/signup", "/communities/new")
GONE = (401, 403, 404)


def places(schema, at=()):
    schema = _not_null(schema)
    inner = {0: schema["items"]} if "items" in schema else schema.get("properties", {})
    for key, value in inner.items():
        yield (*at, key)
        yield from places(value, (*at, key))


def _not_null(schema):
    return next((each for each in schema.get("oneOf", ()) if each.get("type") != "null"), schema)


class Requests:
    """Makes each request at the last moment, since the one before may have changed the scene."""

    def __init__(self, scene, route, forms, chance):
        self.scene, self.route, self.chance = scene, route, chance
        self.forms = forms[:FORMS_A_ROUTE] or [dict.fromkeys(route.form)]

    def some(self, values, always=None, share=1.0):
        if SHARE:
            return [each for each in values if each == always or self.chance.random() < SHARE]
        return [
            each for each in (always, self.chance.choice(values)) if each and self.chance.random() < share
        ]

    def cases(self, cursors):
        route = self.route
        yield {}
        for name in re.findall(r"{(\w+)}", route.path):
            for value in self.some(odd.TEXT):
                yield {"path": {name: quote(value, safe="")}}
        in_forms = {name for form in self.forms for name in form} if route.method == "GET" else ()
        for name in sorted({*route.query, *in_forms}):
            for value in self.some(odd.TEXT) + (self.some(cursors) if name == "after" else []):
                yield {"query": {name: value}}
        for name, start in odd.HEADERS.items():
            for _ in range(self.chance.random() < max(SHARE, 0.1)):
                value = self.chance.choice((start, b"")) + self.chance.choice(odd.HEADER_TEXT)
                yield {"headers": {name: value}}
        if route.method != "GET":
            for content_type, body in self.some(odd.BODIES):
                yield {"headers": {"Content-Type": content_type}, "body": body}
        for hole in places(route.schema) if route.schema else ():
            for value in self.some(odd.JSON, odd.JSON_NUL):
                yield {"body": self.json(hole).replace(json.dumps(HOLE).encode(), value)}
        for form in self.forms if route.form else ():
            for name in form:
                for value in self.some([*odd.TEXT, odd.LONG], odd.NUL, 1 / len(self.forms)):
                    yield {"body": self.form(form, {name: value})}
        for name in sorted(set(route.form).difference(*self.forms)):
            for value in self.some([*odd.TEXT, odd.LONG], odd.NUL, 0.2):
                yield {"body": self.form(self.chance.choice(self.forms), {name: value})}

    def value(self, name):
        is_taken_once = name in ("name", "username") and self.route.path in NAMING
        return unique() if is_taken_once else self.scene.value(name)

    def json(self, hole=None):
        return json.dumps(self.example(self.route.schema, "", hole)).encode()

    def example(self, schema, name, hole, at=()):
        """A right value: its required fields, those on the way to `hole`, and now and then others."""
        schema = _not_null(schema)
        if at == hole:
            return HOLE
        if "enum" in schema:
            return self.chance.choice(schema["enum"][:2])
        if schema.get("type") == "array":
            return [self.example(schema.get("items", {}), name, hole, (*at, 0))]
        if schema.get("type") == "object":
            return {
                key: self.example(inner, key, hole, (*at, key))
                for key, inner in schema.get("properties", {}).items()
                if key in schema.get("required", ())
                or (hole or ())[: len(at) + 1] == (*at, key)
                or self.chance.random() < SHARE_OPTIONAL
            }
        return {"integer": 1, "number": 1, "boolean": True}.get(str(schema.get("type"))) or self.value(name)

    def form(self, form, changes):
        fields = {
            name: self.value(name) if value is None else self.scene.renewed(value)
            for name, value in form.items()
        }
        if not self.route.takes_files:
            return urlencode(fields | changes).encode()
        parts = (
            b'--b\r\nContent-Disposition: form-data; name="%b"\r\n\r\n%b\r\n'
            % (name.encode(), value if isinstance(value, bytes) else value.encode())
            for name, value in (fields | changes).items()
        )
        return b"".join(parts) + b"--b--\r\n"

    def send(self, wire, path=(), query=(), headers=(), body=None):
        route, scene = self.route, self.scene
        content_type = "application/x-www-form-urlencoded" if route.form else "application/json"
        if route.takes_files:
            content_type = "multipart/form-data; boundary=b"
        if body is None:
            body = self.json() if route.schema else self.form(self.forms[0], {}) if route.form else b""
        needed = {
            name: scene.value(name) for name in route.query if name in ("q", "names", "children", "text")
        }
        target = f"{scene.path(route.path, **dict(path))}?{urlencode(needed | dict(query))}".rstrip("?")
        headers = {**scene.login, "Content-Type": content_type, **dict(headers)}
        return wire.send(route.method, target, headers, body)[0]


@pytest.mark.timeout(7200 if SHARE else 300)
def test_no_route_gives_a_500(scene):
    routes, chance = all_routes(), random.Random(SEED)
    forms, cursors, unreached = forms_by_route(routes, scene), odd.edge_cursors(), []
    with closing(Wire(scene.site)) as wire:
        for route in (each for each in routes if re.search(ONLY, str(each))):
            requests, statuses = Requests(scene, route, forms[str(route)], chance), []
            may_be_broken = False
            for case in requests.cases(cursors):
                statuses.append(status := requests.send(wire, **case))
                # Looking takes time, so it waits for a sign. A form redirects even when the login is gone.
                if may_be_broken and (status in GONE or len(statuses) == 2):
                    may_be_broken = False
                    scene.mend()
                may_be_broken |= route.method != "GET" and status < 400
            if may_be_broken:
                scene.mend()
            if min(statuses) >= 400:
                unreached.append(str(route))
        scene.site.settle()
        print(f"\n{len(routes)} routes, {wire.summary()}\nNever accepted a request: {', '.join(unreached)}")
        assert not (faults := wire.faults()), faults
    assert len(unreached) < len(routes) / 5, "the scene no longer gets requests past the first checks"
    assert not scene.site.sql("SELECT * FROM dead_letters")
