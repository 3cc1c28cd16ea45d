"""Reading rendered HTML. The sanitiser writes tags in one regular form, which these patterns rely on."""

import re
from html import unescape

from hubbub.core.markdown.markup import INLINE_TAGS, SPOILER_CLASS

_USER_LINK = re.compile(r'<a href="/u/([A-Za-z0-9_-]+)["/?#]')
_TAG_OR_TEXT = re.compile(
    r'<(?P<closing>/?)(?P<tag>\w+)(?P<attributes>(?: [\w-]+="[^"]*")*)>|(?P<text>[^<]+)'
)
_CUT_TAG = re.compile(r"<[^<>]*$")
_SPOILER = f' class="{SPOILER_CLASS}"'


def mentions(html: str) -> list[str]:
    """The names of the users linked to, in order, each once whatever its letter case."""
    names: dict[str, str] = {}
    for name in _USER_LINK.findall(html):
        names.setdefault(name.lower(), name)
    return list(names.values())


def plain_text(html: str) -> str:
    """The text on one line, without what spoilers hide. It is not HTML: escape it like any other text."""
    # Most text is paragraphs and nothing else.
    text = html.removeprefix("<p>").removesuffix("</p>").replace("</p>\n<p>", " ")
    text = unescape(_without_tags(html) if "<" in text else text)
    if text.isprintable() and "  " not in text:  # Of all white space, only the plain kind is printable.
        return text.strip()
    return " ".join(text.replace("\u200b", "").split())


def beginning(html: str, most: int) -> str:
    """At most so many characters of it, for `plain_text`, with no tag cut in half."""
    return _CUT_TAG.sub("", html[:most]) if len(html) > most else html


def _without_tags(html: str) -> str:
    parts: list[str] = []
    spoiler_tag, depth = "", 0
    for closing, tag, attributes, text in _TAG_OR_TEXT.findall(html):
        if depth:
            if tag == spoiler_tag:
                depth += -1 if closing else 1
        elif _SPOILER in attributes:
            spoiler_tag, depth = tag, 1
        elif tag not in INLINE_TAGS:
            parts.append(text or " ")
    return "".join(parts)
