import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubbub.core.markdown import plain_text, render
from hubbub.core.markdown.renderer import normalise, render_markup

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=400)

BARE_TAGS = "br code del em h1 h2 h3 h4 h5 h6 hr li p pre strong sup table tbody thead tr ul"
SPOILER = {"class": "md-spoiler-text", "tabindex": "0"}
TARGET = r"(?i)(?:(?:https?|ftp|git|steam|ircs?|news|mumble|ssh|ts3server)://|mailto:|[/#])[^\s\\]*"
ALLOWED = {tag: {} for tag in BARE_TAGS.split()} | {
    "a": {"href": TARGET, "title": "(?s).*", "rel": "nofollow ugc noopener"},
    "blockquote": SPOILER,
    "span": SPOILER,
    "ol": {"start": r"\d+"},
    "th": {"align": "left|center|right"},
    "td": {"align": "left|center|right", "colspan": r"\d+"},
}
PIECES = [
    *"[]()<>*_~^`\\|#&!:/\"'-+=.@ \t\n\r\0\xa0\ud800",
    *[
        "\n\n",
        "    ",
        ">!",
        "!<",
        "**",
        "~~",
        "```",
        "1.",
        "\n-|:-:\n",
        "[a]: ",
        "[a](",
        "](",
        "&#x6a;",
        "&#12;",
    ],
    *[
        "a",
        "r/aa",
        "u/b",
        "a@e.test",
        "www.",
        "http://e.test",
        "//e.test",
        "javascript:",
        "data:",
        "<script>",
    ],
    *["<img src=x onerror=y>", " style=x"],
]
markup = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=30).map("".join)
PROSE_PIECES = [*"aruw1 \n\n.,:;/&#>!-+=()]\"'\t\xa0\u2028\u3000\x85\ufeff", "word ", "www", "amp", "http"]
prose = st.lists(st.sampled_from(PROSE_PIECES), max_size=12).map("".join)


class Audit(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.open, self.deepest = [], 0
        self.feed(html)
        assert not self.open

    def handle_starttag(self, tag, attrs):
        assert tag in ALLOWED
        for name, value in attrs:
            assert re.fullmatch(ALLOWED[tag][name], value)
            if name == "href":
                assert ("rel" in dict(attrs)) == (value[0] not in "/#" or value.startswith("//"))
        if tag not in ("br", "hr"):
            self.open.append(tag)
            self.deepest = max(self.deepest, len(self.open))

    def handle_endtag(self, tag):
        assert self.open.pop() == tag


@seeded
@given(markup | st.builds("[{}]({})".format, markup, markup))
def test_output_holds_only_allowed_markup(source):
    html = render(source)
    Audit(html)
    assert not re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]", html)


@settings(seeded, max_examples=1500)
@given(prose | st.text())
def test_the_fast_path_equals_the_full_path(source):
    assert render(source) == render_markup(normalise(source))


@seeded
@given(markup)
def test_line_ends_do_not_matter(source):
    source = source.replace("\r", "")
    assert render(source.replace("\n", "\r\n")) == render(source)


around = st.lists(st.sampled_from([*"*_~^[]() a", "**", "~~", "> ", "* ", "r/aa", "www.e.test"]), max_size=5)


@seeded
@given(around.map("".join), around.map("".join), around.map("".join))
def test_markup_around_a_spoiler_does_not_reveal_it(before, within, after):
    html = render(f"x{before}>!{within} SECRET!<{after}")
    assert "SECRET" in html
    assert "SECRET" not in plain_text(html)


SIZE = 12_000
REPEATED = [
    "[",
    "[a](",
    "^",
    "^(",
    "^[",
    "(*^a",
    "*a ",
    ">",
    "> ",
    ">!",
    ">!a\n",
    "> # a\nb\n",
    "- ",
    "- > a\n",
]
HOSTILE = {unit: unit * (SIZE // len(unit)) for unit in REPEATED} | {
    "brackets": "[" * (SIZE // 2) + "]" * (SIZE // 2),
    "emphasis": "*" * (SIZE // 2) + "a" + "*" * (SIZE // 2),
    "sparse table": "a|" * (SIZE // 6) + "\n" + "-|" * (SIZE // 6) + "\n" + "|\n" * (SIZE // 6),
    "references": "[a]: /" + "x" * (SIZE // 2) + "\n\n" + "[a] " * (SIZE // 8),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_input_stays_small_and_shallow_and_loses_no_text(name):
    html = render(f"{HOSTILE[name]} inside\n\nafter")
    assert len(html) < 30 * SIZE
    assert Audit(html).deepest <= 70
    assert "inside" in html
    assert html.endswith("<p>after</p>")
