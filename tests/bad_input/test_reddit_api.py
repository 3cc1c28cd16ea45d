"""One odd value at a time, in every field and path of every call of Reddit's API."""

import inspect
import random
import re
from contextlib import closing
from urllib.parse import parse_qsl, quote, urlencode

import pytest

from hubbub.runtime.webapp import REDDIT_API
from tests.bad_input import odd
from tests.bad_input.scene import ONLY, SEED, SHARE
from tests.bad_input.wire import Wire
from tests.support.client import unique
from tests.visibility.fullnames import from_reddit, to_reddit
from tests.visibility.table import BLANK, REDDIT_ROUTES, shape_of

FORM = "application/x-www-form-urlencoded"
NAMES = [b"t1_1", b"t3_1y2p0ij32e8e7", b"t3_", b"t4_1y2p0ij32e8e7", b"t5_1", b"ModAction_", b"t3_1," * 200]
# Of the fields that a call's module reads, most belong to its neighbours.
SHARE_OF_NEIGHBOURS = 0.3
_FIELD = re.compile(
    r'(?:request\.(?:text|required|items|flag|number|clamped|choice|ref)\(|_order\(request, )"(\w+)"'
)
_HANDLERS = {shape_of(call.method, call.path): call.handler for call in REDDIT_API.calls}


def cases(route, chance, cursors):
    """Each is (blank, field, value, headers, whole body)."""

    def some(values, share=1.0):
        if SHARE:
            return [each for each in values if chance.random() < SHARE]
        return [chance.choice(values)] * (chance.random() < share)

    handler, texts = _HANDLERS[shape_of(route.method, route.address)], [*odd.TEXT, *NAMES]
    path, _, query = route.address.partition("?")
    own = {*_FIELD.findall(inspect.getsource(handler)), *dict(parse_qsl(f"{query}&{route.body}"))}
    paging = {"limit", "before"} if route.method == "GET" else set()
    yield {}
    for blank in BLANK.findall(path):
        yield from ({"blanks": {blank: quote(value, safe="")}} for value in some(texts))
    for name in sorted({*own, *paging, *_FIELD.findall(inspect.getsource(inspect.getmodule(handler)))}):
        values = texts if route.method == "GET" else [*texts, odd.LONG]
        yield from (
            {"fields": {name: v}} for v in some(values, 1 if name in own | paging else SHARE_OF_NEIGHBOURS)
        )
    if route.method == "GET":
        yield from ({"fields": {"after": value}} for value in some(cursors) + some(texts))
    else:
        yield from ({"headers": {"Content-Type": kind}, "body": body} for kind, body in some(odd.BODIES))
    for value in re.findall(r'(?<=:)"[^"]*"', route.body):
        yield from ({"swap": (value, other)} for other in some(odd.JSON))
    for name in ("Host", "Authorization", "Accept-Encoding"):
        yield from ({"headers": {name: odd.HEADERS[name] + value}} for value in some(odd.HEADER_TEXT, 0.2))


def send(wire, scene, route, blanks=(), fields=(), headers=(), body=None, swap=None):
    known = {"thing": "comment", "author": "user", "pawn": "user"}
    values = {"me": scene.admin.name, "fresh": unique(), **dict(blanks)}

    def filled(text):
        return BLANK.sub(
            lambda m: (
                values.get(m[1]) or (m[1][1:] if m[1][0] == "=" else scene.value(known.get(m[1], m[1])))
            ),
            text,
        )

    path, _, query = filled(route.address).partition("?")
    content = to_reddit(
        scene.site, filled(route.body.replace(swap[0], "\N{HOLE}", 1) if swap else route.body)
    )
    is_json = content.startswith("{")
    if route.method == "GET" or is_json:
        query = urlencode(dict(parse_qsl(to_reddit(scene.site, query))) | dict(fields))
    elif fields:
        content = urlencode(dict(parse_qsl(content, keep_blank_values=True)) | fields)
    if body is None:
        body = content.encode().replace("\N{HOLE}".encode(), swap[1] if swap else b"")
    sent = {"Authorization": f"Bearer {scene.admin.token}", "Content-Type": FORM, **dict(headers)}
    status, answer = wire.send(route.method, f"{path}?{query[:8000]}", sent, body)
    return from_reddit(status, answer.decode(errors="replace"))[0]


@pytest.mark.timeout(7200 if SHARE else 300)
def test_no_call_gives_a_500(scene):
    chance, cursors, unreached = random.Random(SEED), odd.edge_cursors(), []
    with closing(Wire(scene.site)) as wire:
        for route in (each for each in REDDIT_ROUTES if re.search(ONLY, str(each))):
            # The right request goes last, since it may delete what the others name.
            statuses = [send(wire, scene, route, **case) for case in [*cases(route, chance, cursors)][::-1]]
            if route.method != "GET":
                scene.mend()
            if min(statuses) >= 400:
                unreached.append(str(route))
        scene.site.settle()
        print(f"\n{wire.summary()}\nNever accepted a request: {', '.join(unreached)}")
        assert not (faults := wire.faults()), faults
    assert len(unreached) < len(REDDIT_ROUTES) / 10, unreached
    assert not scene.site.sql("SELECT * FROM dead_letters")
