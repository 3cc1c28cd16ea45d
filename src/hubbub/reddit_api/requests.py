"""The request that handlers take. Only a bearer token logs in here: a cookie counts for nothing."""

from collections.abc import AsyncIterator
from functools import cache
from typing import Any, TypeVar
from urllib.parse import unquote_plus

import msgspec
from litestar.types import HTTPScope, Receive

from hubbub.core.errors import Invalid, Problem
from hubbub.core.text import is_number
from hubbub.features.access import limits
from hubbub.features.access.viewer import VISITOR, Viewer
from hubbub.features.things.models import Ref
from hubbub.features.things.queries import locate
from hubbub.infra.stores import Stores
from hubbub.reddit_api import names
from hubbub.reddit_api.errors import Refusal
from hubbub.reddit_api.oauth.scopes import ScopedSurface
from hubbub.web.bodies import next_chunk, read_body
from hubbub.web.failures import body_too_large
from hubbub.web.replies import Headers, Reply, compressed_reply
from hubbub.web.requests import MAX_BODY_BYTES, HubbubRequest

MAX_FIELDS = 500
_FLAGS = dict.fromkeys(("true", "1", "on", "yes"), True) | dict.fromkeys(("false", "0", "off", "no"), False)

T = TypeVar("T")
encode = msgspec.json.Encoder().encode


class BotSurface(ScopedSurface):
    def headers_for(self, stores: Stores, viewer: Viewer, *, is_write: bool = False) -> Headers:
        """PRAW slows down as the three figures near the limit, and so never meets it."""
        allowance = limits.allowance_of(stores, viewer, is_write=is_write)
        if allowance is None:
            return self.private_headers
        return [
            *self.private_headers,
            (b"x-ratelimit-remaining", b"%d" % allowance.left),
            (b"x-ratelimit-used", b"%d" % allowance.used),
            (b"x-ratelimit-reset", b"%d" % allowance.seconds_to_refill),
        ]


@cache
def surface_for(needs: str) -> BotSurface:
    return BotSurface(needs)


class BotRequest(HubbubRequest):
    """Its fields are those of the query, the form and the path. Any that a call does not know is ignored."""

    __slots__ = ("_asker", "_header_map", "_receive", "_stores", "_surface", "content", "fields")

    def __init__(self, scope: HTTPScope, receive: Receive, stores: Stores, needs: str) -> None:
        # Litestar's own set-up is left out, since it did not route this request.
        self.scope = scope
        self._receive = receive
        self._stores = stores
        self._surface = surface_for(needs)
        self._header_map = dict(scope["headers"])
        self._asker = VISITOR
        self.content = b""
        self.fields = fields_in(scope["query_string"])

    @property
    def surface(self) -> BotSurface:  # type: ignore[override]
        return self._surface

    @property
    def stores(self) -> Stores:
        return self._stores

    @property
    def origin(self) -> str:
        """The site's address, with no slash at its end."""
        return self._stores.settings.public_url or f"{self.scope['scheme']}://{self.header(b'host')}"

    def need(self, scope: str) -> None:
        """In place of the call's own OAuth scope. It holds from the next login on."""
        self._surface = surface_for(scope)

    def header(self, name: bytes) -> str:
        return self._header_map.get(name, b"").decode("latin-1")

    async def viewer(self) -> Viewer:
        self._asker = await super().viewer()
        return self._asker

    async def member(self) -> Viewer:
        self._asker = await super().member()
        return self._asker

    def text(self, name: str, default: str = "") -> str:
        return self.fields.get(name, default)

    def required(self, name: str) -> str:
        if not (value := self.text(name).strip()):
            raise Refusal("NO_TEXT", f"The field {name} is required.", name)
        return value

    def items(self, name: str, most: int) -> list[str]:
        """A field's values, which have commas between them."""
        values = list(dict.fromkeys(filter(None, map(str.strip, self.text(name).split(",")))))
        if len(values) > most:
            raise Invalid(name, f"The field {name} has {len(values):,} values; the limit is {most:,}.")
        return values

    def flag(self, name: str, default: bool = False) -> bool:
        """PRAW sends True, and Async PRAW true."""
        value = self.text(name).strip().lower()
        if value and value not in _FLAGS:
            raise Invalid(name, f"The value of {name} is true or false.")
        return _FLAGS.get(value, default)

    def number(self, name: str) -> int | None:
        value = self.text(name).strip()
        digits = value.removeprefix("-")
        if value and not is_number(digits):
            raise Invalid(name, f"The value of {name} is a whole number.")
        return int(value) if value else None

    def clamped(self, name: str, default: int, least: int, most: int) -> int:
        """PRAW asks for more than Reddit gives, and expects no complaint."""
        number = self.number(name)
        return default if number is None else min(max(number, least), most)

    def choice(self, name: str, options: dict[str, T], default: str = "") -> T:
        value = self.text(name).strip().lower() or default
        if value not in options:
            raise Invalid(name, f"The value of {name} is one of: {', '.join(filter(None, options))}.")
        return options[value]

    def decoded(self, source: bytes | str, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(source, type=shape, strict=False)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise Invalid("json", f"The JSON is not valid: {error}.") from None

    async def ref(self, name: str = "id") -> Ref:
        """The post or comment whose fullname is in a field. It says nothing of who may see it."""
        return await locate(self._stores.db, names.public_id(self.required(name)))

    async def chunks(self) -> AsyncIterator[bytes]:
        more = True
        while more:
            chunk, more = await next_chunk(self._receive)
            yield chunk

    async def read_content(self) -> None:
        self.content, _ = await read_body(self.scope, self._receive, MAX_BODY_BYTES)
        if len(self.content) > MAX_BODY_BYTES:
            raise body_too_large()

    def reply(self, body: bytes) -> Reply[Any]:
        """JSON for this caller alone."""
        headers = self._surface.headers_for(self._stores, self._asker, is_write=self.method != "GET")
        return compressed_reply(self._header_map, 200, headers, body)


def fields_in(form: bytes) -> dict[str, str]:
    pairs = form.split(b"&", MAX_FIELDS) if form else []
    if len(pairs) > MAX_FIELDS:
        raise Problem(f"The request has more than {MAX_FIELDS} fields.")
    try:
        fields = {
            unquote_plus(name): unquote_plus(value, errors="strict")
            for name, _, value in (pair.decode().partition("=") for pair in pairs)
        }
    except UnicodeError:
        raise Problem("The request's fields are not UTF-8.") from None
    if b"%00" in form or b"\0" in form:
        raise Problem("A field holds a NUL character.")
    return fields
