"""The layout around a page."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, quote_plus, urlencode

from msgspec import Struct, msgpack

from hubbub.core.lru import Lru
from hubbub.features.access.viewer import Viewer
from hubbub.features.cards.models import Card
from hubbub.features.communities.models import Community
from hubbub.features.sitewide import store as sitewide
from hubbub.features.sitewide.models import Site
from hubbub.features.things.models import Thing
from hubbub.infra.stores import Stores
from hubbub.site import blanks, items, templating
from hubbub.site.forms import Form
from hubbub.site.templating import Layout, Slots
from hubbub.web.pages import Page, Part, Render

LAYOUT_BYTES = 16 << 20

_LAYOUTS: Lru[bytes, Layout] = Lru(LAYOUT_BYTES)


class Frame(Struct, frozen=True):
    """What a page knows of its address. Unlike the request, a build function may keep it."""

    stores: Stores
    origin: str
    path: str
    query: str
    after_login: str

    @property
    def here(self) -> str:
        return f"{self.path}?{self.query}" if self.query else self.path

    def link(self, **changes: str | None) -> str:
        """This address with some of its query changed. None takes a parameter out."""
        pairs = _pairs_in(self.query) | {k: v and f"{k}={quote_plus(v)}" for k, v in changes.items()}
        query = "&".join(filter(None, pairs.values()))
        return f"{self.path}?{query}" if query else self.path

    async def page(
        self,
        template: str,
        /,
        *,
        slots: Slots | None = None,
        render: Render = items.in_list,
        withheld: Sequence[Card[Thing]] = (),
        community: Community | None = None,
        thread: int = 0,
        on_view: Callable[[Viewer], None] | None = None,
        recurs: bool = False,
        **context: Any,
    ) -> Page:
        """A template as a Page. Other keywords are the template's variables, as is `community`.

        A page `recurs` if its variables are plain data and often the same, all else being in slots.
        """
        site = await sitewide.cached(self.stores)
        parts = self.parts(site, template, slots or {}, {"community": community, **context}, recurs=recurs)
        return Page(parts, render, withheld, community, thread, on_view)

    def parts(
        self, site: Site, template: str, slots: Slots, context: dict[str, Any], *, recurs: bool = False
    ) -> list[Part]:
        context = {"site": site, "origin": self.origin, "path": self.path, "here": self.here, **context}
        layout = (_kept_layout if recurs else _layout)(template, context)
        account = blanks.account_menu(self.after_login, signup=site.signup != "closed")
        return templating.filled(layout, {"account": [account], "key": [blanks.form_key], **slots})


@lru_cache(maxsize=16)
def _pairs_in(query: str) -> dict[str, str]:
    """Each parameter as a link spells it. A page makes several links from one query."""
    return {name: urlencode({name: value}) for name, value in parse_qsl(query)}


def _layout(template: str, context: dict[str, Any]) -> Layout:
    context = {"form": Form(), **context}
    html = templating.render(template, **context)
    # A refusal that names no field of this page goes at the top instead.
    if context["form"].error and '<p id="field-error"' not in html:
        html = templating.render(template, **context, problem=context["form"].error)
    return templating.layout_of(html)


def _kept_layout(template: str, context: dict[str, Any]) -> Layout:
    """It is kept under all that it was made from, so it is never out of date."""
    key = msgpack.encode((template, context))
    layout = _LAYOUTS.get(key)
    if layout is None:
        layout = _layout(template, context)
        _LAYOUTS.put(key, layout, len(key) + sum(map(len, layout)))
    return layout
