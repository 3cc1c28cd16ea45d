"""Link targets, and the links that need no brackets: addresses, e-mail, r/name and u/name."""

import re
from urllib.parse import quote

from hubbub.core.markdown.markup import SCHEMES

_SCHEME = f"(?:{'|'.join(SCHEMES)})://"
_ALLOWED = re.compile(rf"{_SCHEME}[^/?#]|mailto:.|[/#]", re.IGNORECASE)
_INSIDE = re.compile(r"#|/(?!/)")

# Some editors escape every underscore, even inside an address or a name.
_NAME_CHAR = r"(?:[A-Za-z0-9_]|\\_)"
_COMMUNITY = rf"[A-Za-z0-9]{_NAME_CHAR}{{1,23}}+(?!{_NAME_CHAR})"
_PATH = rf"(?:{_NAME_CHAR}|[/-])*+"
BARE_LINK = (
    r"(?<![A-Za-z0-9])(?:"
    rf"(?P<url>(?i:{_SCHEME}|www\.)[^\W_][^\s<>\"`]*+)"
    r"|(?<![/\\])(?P<local>(?:/|(?<![^\W_]))"
    rf"(?:r/(?:all(?:-{_COMMUNITY})++|{_COMMUNITY}(?:\+{_COMMUNITY})*+)(?:/{_PATH})?|u/{_NAME_CHAR}{_PATH}))"
    r"|(?<![.+-])(?P<email>[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}+@(?:[A-Za-z0-9-]{1,63}+\.){1,8}[A-Za-z]{2,63}+)"
    r")"
)
_SENTENCE_PUNCTUATION = ".,:;!?'*\\…。，”’"
_OPENING_BRACKETS = {")": "(", "]": "[", "}": "{"}


def normalise_target(target: str) -> str:
    """Percent-encode a target. Browsers read a backslash as a slash, so that is encoded too."""
    if target[:4].lower() == "www.":
        target = f"http://{target}"
    return quote(target, safe="%/:?#@!$&'()*+,;=[]")


def is_allowed(target: str) -> bool:
    return _ALLOWED.match(target) is not None


def is_outside(target: str) -> bool:
    return _INSIDE.match(target) is None


def read_bare_link(match: re.Match[str], open_marker: str) -> tuple[int, str, str]:
    """The length in the source, text and target of a `BARE_LINK` match, less the punctuation after it."""
    written = _trim(match[0], _SENTENCE_PUNCTUATION + open_marker)
    text = written.replace("\\_", "_")
    if match["local"]:
        return len(written), text, "/" + text.removeprefix("/")
    return len(written), text, normalise_target(f"mailto:{text}" if match["email"] else text)


def _trim(link: str, punctuation: str) -> str:
    unmatched = {
        closer: link.count(closer) - link.count(opener) for closer, opener in _OPENING_BRACKETS.items()
    }
    end = len(link)
    while True:
        last = link[end - 1]
        if unmatched.get(last, 0) > 0:
            unmatched[last] -= 1
        elif last not in punctuation:
            return link[:end]
        end -= 1
