"""Follows the website's links and forms as one person, a few addresses for each route."""

import re
from collections import Counter, deque
from functools import cache
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import parse_qs, urldefrag, urlencode, urljoin, urlsplit

from hubbub.runtime.webapp import SITE_ROUTES

VISITS_PER_KIND = 3
# Every post and community leads to these, and only a few lead on to a rarer page.
VISITS_PER_HUB = 12
HUBS = ("/r/{name}", "/u/{name}", "/r/{name}/comments/{id}", "/do/{id}")
TYPED = "garden"
# Sent in this order after the rest, since they take things away.
SENT_LAST = ("delete", "purge", "revoke", "logout")
# It would make every later form fail. Its own test presses it.
NOT_SENT = ("/admin/backups/read-only",)

_LINKS = {"a": "href", "link": "href", "img": "src", "script": "src", "video": "src"}


@cache
def routes(method):
    """Each path, such as `/r/{name}`, and its handler. A fixed segment comes before a parameter, as in routing."""
    found = {
        re.sub(r":\w+}", "}", path): handler
        for handler in SITE_ROUTES
        for path in handler.paths
        if method in handler.http_methods
    }
    return dict(sorted(found.items(), key=lambda pair: ["{" in part for part in pair[0].split("/")]))


def route_of(address, method="GET"):
    """None for an address outside the website, such as the API's."""
    path = urlsplit(address).path.rstrip("/") or "/"
    return next(
        (each for each in routes(method) if re.fullmatch(re.sub(r"{\w+}", "[^/]+", each), path)), None
    )


class Sending(NamedTuple):
    """A form as it would be sent by one of its buttons, with a word typed into each required field."""

    method: str
    address: str
    button: tuple
    fields: list


class Markup(HTMLParser):
    def __init__(self, address, html):
        super().__init__()
        self.address, self.links, self.sendings = address, [], []
        self._form, self._fields, self._buttons = {}, [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if target := attrs.get(_LINKS.get(tag, "data-poll")):
            self.links.append(urldefrag(urljoin(self.address, target)).url)
        if tag == "form":
            self._form, self._fields, self._buttons = attrs, [], []
        elif tag == "button":
            self._buttons.append(attrs)
        elif tag in ("input", "textarea") and "name" in attrs:
            kind = attrs.get("type")
            if kind in ("checkbox", "radio"):
                self._fields += [(attrs["name"], attrs.get("value", "on"))] * ("checked" in attrs)
            elif kind != "file":
                typed = TYPED if "required" in attrs or kind == "search" else ""
                self._fields.append((attrs["name"], attrs.get("value") or typed))

    def handle_endtag(self, tag):
        if tag != "form":
            return
        for button in self._buttons or [{}]:
            address = urljoin(self.address, button.get("formaction") or self._form.get("action", ""))
            pressed = ((button["name"], button.get("value", "")),) if "name" in button else ()
            if self._form.get("method") == "post":
                self.sendings.append(Sending("POST", address, pressed, [*self._fields, *pressed]))
            else:
                self.links.append(f"{address.partition('?')[0]}?{urlencode([*self._fields, *pressed])}")


class Crawl:
    """`pages` holds one address for each route that showed a page, and `faults` whatever was missing or broke."""

    def __init__(self, client, *starts):
        self.client = client
        self.reached, self.pages, self.faults = set(), {}, []
        self._forms = {}
        waiting, seen, visits = deque((start, "") for start in starts), set(starts), Counter()
        while waiting:
            address, source = waiting.popleft()
            route = route_of(address)
            kind = (route or address, *sorted(parse_qs(urlsplit(address).query)), address.count("/c_"))
            visits[kind] += 1
            if visits[kind] > (VISITS_PER_HUB if route in HUBS else VISITS_PER_KIND):
                continue
            for link in self._visit(address, route, source):
                if link.startswith("/") and link not in seen:
                    seen.add(link)
                    waiting.append((link, address))

    def send_forms(self):
        """Presses each kind of button once, which changes the site. Returns the routes that it sent to."""
        sent = set()
        for (route, button), source in sorted(
            self._forms.items(), key=lambda pair: [word in str(pair[0]) for word in reversed(SENT_LAST)]
        ):
            if route in NOT_SENT:
                continue
            # Read again, since an earlier form may have taken this one's subject away.
            for each in Markup(source, self.client.get(source).text).sendings:
                if (route_of(each.address, "POST") or each.address, each.button) == (route, button):
                    headers = {"content-type": "application/x-www-form-urlencoded"}
                    answer = self.client.post(each.address, content=urlencode(each.fields), headers=headers)
                    self._judge(answer, source)
                    sent.add(route)
                    break
        return sent

    def _visit(self, address, route, source):
        answer = self.client.get(address)
        self._judge(answer, source)
        if answer.status_code < 400 and not answer.headers.get("location", "").startswith("/login"):
            self.reached.add(route)
        if answer.is_redirect:
            return [urldefrag(answer.headers["location"]).url]
        if answer.status_code != 200 or not route or not answer.text.startswith("<!doctype html>"):
            return []
        self.pages.setdefault(route, address)
        markup = Markup(address, answer.text)
        for each in markup.sendings:
            self._forms.setdefault((route_of(each.address, "POST") or each.address, each.button), address)
        return markup.links

    def _judge(self, answer, source):
        # A form that was shown again, with the mistake marked, is no dead end.
        is_dead_end = answer.status_code in (404, 405) and '<p class="status"' in answer.text
        is_page = answer.headers.get("content-type", "").startswith("text/html")
        if answer.status_code >= 500 or is_dead_end or (answer.status_code in (404, 405) and not is_page):
            request = answer.request
            self.faults.append(f"{answer.status_code} {request.method} {request.url}, from {source}")
