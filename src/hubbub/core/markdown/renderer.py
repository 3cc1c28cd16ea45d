"""Source text to safe HTML."""

import re
from html import escape

from hubbub.core.markdown.markup import sanitise
from hubbub.core.markdown.parser import build_parser
from hubbub.core.text import NOT_XML

# Whatever could start markup, in text with a newline put before it. Each branch opens with a
# fixed character, which lets the regex engine skip the rest quickly.
_MAYBE_MARKUP = re.compile(
    r"[\n\\`*_~\[<^@|&>/.]"
    r"(?:(?<=[\\`*_~\[<^@|])"
    r"|(?<=\n)(?:[-+=#> \t]|[0-9]+[.)])|(?<=[ \t]\n)"
    r"|(?<=&)#?\w+;|(?<=>)!|(?<=[ru:]/)|(?<=[wW]{3}\.))"
)
_BLANK_LINES = re.compile(r"\n\n+")
_PARSER = build_parser()


def render(source: str) -> str:
    """Render Markdown as HTML that is safe to put in a page. Blank text gives the empty string."""
    text = normalise(source)
    return render_markup(text) if _MAYBE_MARKUP.search(f"\n{text}") else _render_paragraphs(text)


def normalise(source: str) -> str:
    text = source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return NOT_XML.sub("\ufffd", text).rstrip(" \t\n").lstrip("\n")


def render_markup(text: str) -> str:
    """The full path, for normalised text."""
    # `&#12;` is the one entity that the parser turns into an unstorable character.
    return sanitise(_PARSER.render(text).replace("\f", "\ufffd")).rstrip("\n")


def _render_paragraphs(text: str) -> str:
    """What the full path gives for text with no markup, which is most comments."""
    if not text:
        return ""
    escaped = escape(text, quote=False).replace("\xa0", "&nbsp;")
    return "<p>" + _BLANK_LINES.sub("</p>\n<p>", escaped) + "</p>"
