"""What rendered HTML may hold, and the sanitiser that enforces it."""

import nh3

SCHEMES = ("http", "https", "ftp", "git", "steam", "irc", "ircs", "news", "mumble", "ssh", "ts3server")
OUTSIDE_REL = "nofollow ugc noopener"
SPOILER_CLASS = "md-spoiler-text"
# Focus reveals a spoiler, so that it needs no script.
SPOILER_ATTRIBUTES = {"class": SPOILER_CLASS, "tabindex": "0"}
MAX_NESTING = 16

INLINE_TAGS = frozenset({"a", "code", "del", "em", "span", "strong", "sup"})
_TEXT_BLOCK_TAGS = {"blockquote", "br", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "p", "pre"}
_GROUP_TAGS = {"li", "ol", "ul", "table", "tbody", "td", "th", "thead", "tr"}
_SPOILER_VALUES = {name: {value} for name, value in SPOILER_ATTRIBUTES.items()}
_CELL_VALUES = {"align": {"left", "center", "right"}}

sanitise = nh3.Cleaner(
    tags=set(INLINE_TAGS) | _TEXT_BLOCK_TAGS | _GROUP_TAGS,
    attributes={"*": set(), "a": {"href", "title"}, "ol": {"start"}, "td": {"colspan"}},
    tag_attribute_values={
        "a": {"rel": {OUTSIDE_REL}},
        "blockquote": _SPOILER_VALUES,
        "span": _SPOILER_VALUES,
        "td": _CELL_VALUES,
        "th": _CELL_VALUES,
    },
    url_schemes={*SCHEMES, "mailto"},
    link_rel=None,
).clean
