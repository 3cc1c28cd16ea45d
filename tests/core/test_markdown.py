import re

import pytest

from hubbub.core.markdown import mentions, plain_text, render

URL = "http://e.test"
HIDDEN = 'class="md-spoiler-text" tabindex="0"'


def outside(href, text=None):
    return f'<a href="{href}" rel="nofollow ugc noopener">{text or href}</a>'


def inside(href, text):
    return f'<a href="{href}">{text}</a>'


def hidden(text):
    return f"<span {HIDDEN}>{text}</span>"


def table(head, *rows):
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead>{body and f'<tbody>{body}</tbody>'}</table>"


def compact(html):
    return re.sub(r"(?<=>)\n|\n(?=<[^/])", "", html)


INLINE = {
    "a^b c": "a<sup>b</sup> c",
    "a^b^c": "a<sup>b<sup>c</sup></sup>",
    "2^10, ok": "2<sup>10,</sup> ok",
    "^(two words) x": "<sup>two words</sup> x",
    "^(a (b) c)": "<sup>a (b</sup> c)",
    f"^([l]({URL}))": f"<sup>{outside(URL, 'l')}</sup>",
    f"^[l]({URL})": f"<sup>{outside(URL, 'l')}</sup>",
    f"^[two words]({URL})": f"<sup>{outside(URL, 'two words')}</sup>",
    f"[^up]({URL}) x": f"{outside(URL, '<sup>up</sup>')} x",
    "a^ b": "a^ b",
    "^(open": "^(open",
    "^^^tiny": "<sup><sup><sup>tiny</sup></sup></sup>",
    "\\^a": "^a",
    "**x^2**, y": "<strong>x<sup>2</sup></strong>, y",
    "^*small*": "<sup><em>small</em></sup>",
    ">!secret!< x": f"{hidden('secret')} x",
    "a >!b **c**!< d": f"a {hidden('b <strong>c</strong>')} d",
    "a >! b !< c": f"a {hidden('b')} c",
    ">! b !<": hidden("b"),
    ">!two\nlines!<": hidden("two\nlines"),
    ">!a!< >!b!<": f"{hidden('a')} {hidden('b')}",
    "*a >!b* c!<": f"*a {hidden('b* c')}",
    "^>!a b!<": f"<sup>{hidden('a b')}</sup>",
    "x >!`!<` b!<": f"x {hidden('<code>!&lt;</code> b')}",
    f">!{URL}!<": hidden(outside(URL)),
    f"{URL}>!b!<": outside(URL) + hidden("b"),
    "a >!b": "a &gt;!b",
    "\\>!a!<": "&gt;!a!&lt;",
    "r/python /r/python": f"{inside('/r/python', 'r/python')} {inside('/r/python', '/r/python')}",
    "r/a+bb r/aa+bb": f"r/a+bb {inside('/r/aa+bb', 'r/aa+bb')}",
    "r/all-news-pics r/news-x": f"{inside('/r/all-news-pics', 'r/all-news-pics')} {inside('/r/news', 'r/news')}-x",
    "r/python/wiki/x-y.": f"{inside('/r/python/wiki/x-y', 'r/python/wiki/x-y')}.",
    "xr/python (r/python)": f"xr/python ({inside('/r/python', 'r/python')})",
    "R/python U/bob r/a éu/bob e.test/r/python": "R/python U/bob r/a éu/bob e.test/r/python",
    f"r/{'a' * 25}": f"r/{'a' * 25}",
    "u/bob /u/bob_-x": f"{inside('/u/bob', 'u/bob')} {inside('/u/bob_-x', '/u/bob_-x')}",
    "u/_bob_ u/a\\_b": f"{inside('/u/_bob_', 'u/_bob_')} {inside('/u/a_b', 'u/a_b')}",
    "_r/python_": f"<em>{inside('/r/python', 'r/python')}</em>",
    "\\/r/python r\\/python": "/r/python r/python",
    "`r/python`": "<code>r/python</code>",
    f"[r/python]({URL})": outside(URL, "r/python"),
    "&nbsp; &copy; &#x200B; &#65;": "&nbsp; © \u200b A",
    "&check; &bogus; &#0; &#12; AT&T": "✓ &amp;bogus; \ufffd \ufffd AT&amp;T",
    "<b>x</b> <!-- c -->": "&lt;b&gt;x&lt;/b&gt; &lt;!-- c --&gt;",
    f"![alt]({URL}/i.png)": "!" + outside(f"{URL}/i.png", "alt"),
    "[x](javascript:void)": "[x](javascript:void)",
    "[x](JaVa&#115;cript:void)": "[x](JaVascript:void)",
    "<data:text/html,x>": "&lt;data:text/html,x&gt;",
    "[x](mailto:a@e.test)": outside("mailto:a@e.test", "x"),
    "a_b@e.test.": outside("mailto:a_b@e.test", "a_b@e.test") + ".",
    "[x](/r/a) [y](#s) [z](foo.html)": f"{inside('/r/a', 'x')} {inside('#s', 'y')} [z](foo.html)",
    "[x](//e.test)": outside("//e.test", "x"),
    "[x](/\\e.test)": inside("/%5Ce.test", "x"),
    "[x](/)": inside("/", "x"),
    "[x](www.e.test)": outside("http://www.e.test", "x"),
    "www.e.test/x. e.test": outside("http://www.e.test/x", "www.e.test/x") + ". e.test",
    f"{URL}/a_b_(c), x": outside(f"{URL}/a_b_(c)") + ", x",
    f"({URL}/a)": f"({outside(f'{URL}/a')})",
    f"**{URL}/a_**": f"<strong>{outside(f'{URL}/a_')}</strong>",
    f"{URL}/a\\_b": outside(f"{URL}/a_b"),
    f"{URL}/é?a=1&copy=2": outside(f"{URL}/%C3%A9?a=1&amp;copy=2", f"{URL}/é?a=1&amp;copy=2"),
    f"<{URL}>": outside(URL),
    "steam://run/440": outside("steam://run/440"),
    f"[x] ({URL})": f"[x] ({outside(URL)})",
    f"[x]({URL}/a b)": f"[x]({outside(f'{URL}/a')} b)",
    f"[x]({URL}/a_(b))": outside(f"{URL}/a_(b)", "x"),
    f"[x]({URL}/a_(b\\))": outside(f"{URL}/a_(b)", "x"),
    f"[x][1]\n\n[1]: {URL}": outside(URL, "x"),
    '[x](/s "hidden")': '<a href="/s" title="hidden">x</a>',
    "[](/emote)": inside("/emote", ""),
    "[x]()": "x",
    "~~a~~ ~b~": "<del>a</del> ~b~",
    "snake_case_name": "snake_case_name",
    "a*b*c": "a<em>b</em>c",
    "2*3*4 = x": "2<em>3</em>4 = x",
    "**bold**text": "<strong>bold</strong>text",
    "**bold **x": "**bold **x",
    "** bold**": "** bold**",
    "a\nb": "a\nb",
    "a  \nb": "a<br>\nb",
    "a\\\nb": "a<br>\nb",
    "text\n    code": "text\ncode",
    "\\$ \\% \\_": "$ % _",
    "¯\\_(ツ)_/¯": "¯_(ツ)_/¯",
    "a|b|c\n-|-\n1|2|3": "a|b|c\n-|-\n1|2|3",
    "\ufeffa\r\nb\rc": "a\nb\nc",
    "a\0b\ud800*c*": "a\ufffdb\ufffd<em>c</em>",
}
AB, ONE_TWO = "<th>a</th><th>b</th>", "<td>1</td><td>2</td>"
BLOCKS = {
    " \r\n\t": "",
    ">!open\n>!more": f"<blockquote {HIDDEN}><p>open\nmore</p></blockquote>",
    ">! a\n>!\n>! b\n\nc": f"<blockquote {HIDDEN}><p>a</p><p>b</p></blockquote><p>c</p>",
    "> quote\n>!secret!<": f"<blockquote><p>quote</p></blockquote><p>{hidden('secret')}</p>",
    "> >!secret!<": f"<blockquote><p>{hidden('secret')}</p></blockquote>",
    "* >!secret!<": f"<ul><li>{hidden('secret')}</li></ul>",
    "#Head": "<h1>Head</h1>",
    "#1 fan": "<h1>1 fan</h1>",
    "####### seven": "<h6># seven</h6>",
    "text\n#Head": "<p>text</p><h1>Head</h1>",
    " # indented": "<h1>indented</h1>",
    " #tag": "<p>#tag</p>",
    "## H ##": "<h2>H</h2>",
    "##H##": "<h2>H</h2>",
    "a|b\n-|-\n1|2": table(AB, ONE_TWO),
    "a | b\n- | - | -\n1 | 2": table(AB, ONE_TWO),
    "a|b\n:-:|--:\n1|2|3\n4|": table(
        '<th align="center">a</th><th align="right">b</th>',
        '<td align="center">1</td><td align="right">2</td>',
        '<td align="center">4</td><td align="right"></td>',
    ),
    "a|b|c\n-|-|-\n1\\|2|": table(f"{AB}<th>c</th>", '<td>1|2</td><td colspan="2"></td>'),
    "text\na|b\n-|-\n1|2": "<p>text</p>" + table(AB, ONE_TWO),
    "a|b\n-|-\n1|2\nplain": table(AB, ONE_TWO) + "<p>plain</p>",
    "|a|\n|-|\n|1|": table("<th>a</th>", "<td>1</td>"),
    "a|b\n-|-": table(AB),
    "3. a\n4. b": '<ol start="3"><li>a</li><li>b</li></ol>',
    "1) a": "<ol><li>a</li></ol>",
    "text\n* a\n* b": "<p>text</p><ul><li>a</li><li>b</li></ul>",
    "text\n1. a": "<p>text</p><ol><li>a</li></ol>",
    "* a\n * b": "<ul><li>a</li><li>b</li></ul>",
    "* a\n\n1. b": "<ul><li>a</li></ul><ol><li>b</li></ol>",
    "```py\nx\n```": "<pre><code>x\n</code></pre>",
    "text\n```\nx\n```": "<p>text</p><pre><code>x\n</code></pre>",
    "> a\n\n> b": "<blockquote><p>a</p></blockquote><blockquote><p>b</p></blockquote>",
    ">a\nb": "<blockquote><p>a\nb</p></blockquote>",
    "text\n>q": "<p>text</p><blockquote><p>q</p></blockquote>",
}


@pytest.mark.parametrize("source", INLINE, ids=ascii)
def test_inline(source):
    assert render(source) == f"<p>{INLINE[source]}</p>"


@pytest.mark.parametrize("source", BLOCKS, ids=ascii)
def test_blocks(source):
    assert compact(render(source)) == BLOCKS[source]


def test_mentions_come_from_links_once_each():
    source = f"u/Ann, /u/bob/posts, u/ann, [hi](/u/cy), `u/code`, {URL}/u/far, r/python\n\n    u/block"
    assert mentions(render(source)) == ["Ann", "bob", "cy"]


def test_typed_html_is_no_mention():
    assert mentions(render('`<a href="/u/bob">` [x](/s \'<a href="/u/bob">\')')) == []


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("# Title\n\nun*believ*able & <b>\n\n* one\n* two", "Title unbelievable & <b> one two"),
        ('[x](/s "a > b")', "x"),
        ("a|b\n-|-\n1|2", "a b 1 2"),
        ("He >!**dies**!< today", "He today"),
        (">! > deep\n>!\n>! more\n\nshown", "shown"),
        ("&amp;lt;\n\n&#x200B;\n\n&nbsp;", "&lt;"),
    ],
)
def test_plain_text(source, text):
    assert plain_text(render(source)) == text
