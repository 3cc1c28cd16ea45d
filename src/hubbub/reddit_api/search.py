"""Searching posts. What Reddit's syntax can say and Hubbub's cannot is refused, never searched for as words."""

import re
from functools import partial
from typing import Any

from hubbub.features.search import queries as search
from hubbub.features.search import syntax
from hubbub.reddit_api.calls import Calls
from hubbub.reddit_api.errors import unsupported
from hubbub.reddit_api.listings import MODERATED, WHOLE_SITE, WINDOWS, serve_listing, walked
from hubbub.reddit_api.paging import Paging
from hubbub.reddit_api.requests import BotRequest
from hubbub.web.replies import Reply

CALLS = Calls()

_SORTS: dict[str, search.Sort] = {
    "relevance": "relevance",
    "hot": "relevance",
    "top": "top",
    "comments": "top",
    "new": "new",
}
_KNOWN = ("author", "subreddit")
_LACKING = (
    "title",
    "selftext",
    "self",
    "flair",
    "flair_name",
    "flair_text",
    "url",
    "site",
    "nsfw",
    "timestamp",
)
# A phrase comes first, so that nothing in it is taken for a field or for NOT.
_PART = re.compile(
    rf""""[^"]*"|(?<![^\s(])(?:
        (?P<minus>-|NOT\s+)?(?P<field>{"|".join(_KNOWN + _LACKING)}):"?(?P<value>[^\s")]*)"?
        |(?P<negation>NOT\s+\(?)
    )""",
    re.VERBOSE,
)


@CALLS.get("/search", "/r/{sr}/search", needs="read")
async def found_posts(request: BotRequest) -> Reply[Any]:
    stores, paging, sr = request.stores, Paging.of(request), request.text("sr", "all")
    if request.text("type") not in ("", "link"):
        raise unsupported("search for anything but posts in this call", "type")
    within = sr if sr.lower() not in WHOLE_SITE and request.flag("restrict_sr", True) else ""
    words, fields = _read(request.text("q"))
    community = fields.get("subreddit", within)
    if "+" in community or community.lower() == MODERATED or within.lower() not in ("", community.lower()):
        raise unsupported("search of several communities. Search each one, or all", "q")
    asked = search.Search(
        syntax.parse(words),
        sort=request.choice("sort", _SORTS, "relevance"),
        community=community,
        author=fields.get("author", ""),
        window=request.choice("t", WINDOWS, "all"),
    )
    return await serve_listing(
        request, lambda viewer: walked(partial(search.things, stores, viewer, asked), paging), personal=True
    )


def _read(query: str) -> tuple[str, dict[str, str]]:
    """The words in Hubbub's syntax, and the fields."""
    fields: dict[str, str] = {}

    def translate(part: re.Match[str]) -> str:
        if negation := part["negation"]:
            if negation.endswith("("):
                raise unsupported("NOT before a bracket. Put it before each word", "q")
            return "-"
        if not (field := part["field"]):
            return part[0]
        if field not in _KNOWN:
            raise unsupported(f"search by {field}", "q")
        if part["minus"] or field in fields:
            raise unsupported(f"search that names several of {field}:, or leaves one out", "q")
        fields[field] = part["value"]
        return ""

    words = _PART.sub(translate, query)
    if fields and not any(map(str.isalnum, words)):
        raise unsupported("search with no words. List the account's or the community's posts instead", "q")
    return words, fields
