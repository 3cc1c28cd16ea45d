"""The layout around a page."""

from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import parse_qsl, urlencode

from msgspec import Struct

from hubbub.features.access.viewer import Viewer
from hubbub.features.cards.models import Card
from hubbub.features.communities.models import Community
from hubbub.features.sitewide import store as sitewide
from hubbub.features.sitewide.models import Site
from hubbub.features.things.models import Thing
from hubbub.infra.stores import Stores
from hubbub.site import blanks, items, templating
from hubbub.site.forms import Form
from hubbub.site.templating import Slots
from hubbub.web.pages import Page, Part, Render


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
        query = urlencode({k: v for k, v in (dict(parse_qsl(self.query)) | changes).items() if v})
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
        **context: Any,
    ) -> Page:
        """A template as a Page. Other keywords are the template's variables, as is `community`."""
        site = await sitewide.cached(self.stores)
        parts = self.parts(site, template, slots or {}, {"community": community, **context})
        return Page(parts, render, withheld, community, thread, on_view)

    def parts(self, site: Site, template: str, slots: Slots, context: dict[str, Any]) -> list[Part]:
        address = {"origin": self.origin, "path": self.path, "here": self.here}
        context = {"site": site, "form": Form(), **address, **context}
        html = templating.render(template, **context)
        # A refusal that names no field of this page goes at the top instead.
        if context["form"].error and '<p id="field-error"' not in html:
            html = templating.render(template, **context, problem=context["form"].error)
        account = blanks.account_menu(self.after_login, signup=site.signup != "closed")
        return templating.parts_of(html, {"account": [account], "key": [blanks.form_key], **slots})
