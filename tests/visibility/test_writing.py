"""Who is refused on every route that writes, and that the same request is taken from one who may send it."""

from contextlib import closing

import pytest

from tests.visibility import judging
from tests.visibility.asking import Asker
from tests.visibility.scene import Person
from tests.visibility.table import WRITES

ELSEWHERE = "elsewhere.example"
FORMS = [route for route in WRITES if not route.is_api]
_CONTENTS = " UNION ALL ".join(
    f"SELECT '{table}', md5(string_agg(({columns})::text, '' ORDER BY ({columns})::text)) FROM {table} t"
    for table, columns in {
        "posts": "id, state, revision, attrs",
        "comments": "id, state, revision, attrs",
        "accounts": "id, state, is_admin, attrs",
        **dict.fromkeys(("communities", "roles", "mod_log", "reports", "votes", "conversations"), "t.*"),
    }.items()
)


@pytest.fixture(scope="module")
def unchanged(scene):
    """A refusal that came after the deed would pass every other check."""
    before = dict(map(tuple, scene.site.sql(_CONTENTS)))
    yield
    assert dict(map(tuple, scene.site.sql(_CONTENTS))) == before


@pytest.mark.parametrize("route", [route for route in WRITES if route.who != "anyone"], ids=str)
def test_whoever_may_not_is_refused(scene, asker, unchanged, route):
    def faults_of(person, subject):
        is_hidden = subject.is_hidden_from(person)
        if route.allows(person, subject) and (not is_hidden or route.who == "admin"):
            return
        answer = asker.ask(person, route, subject.values)
        yield from judging.leaks(scene, answer, route, person, subject)
        if is_hidden:
            yield from judging.differences(asker, answer, route, person, subject)
        elif not judging.is_refusal(answer, route, person):
            yield f"is not refused: {answer.status}"

    def judge(case):
        return (f"{case[0].role}, on {case[1]}: {fault}" for fault in faults_of(*case))

    cases = [
        (person, subject)
        for subject in scene.subjects(route)
        if not (subject.item and subject.item.has_replies)
        for person in judging.cast_for(scene, route, subject, scene.people.keys() - {"hider"})
    ]
    judging.report(asker.each(judge, cases))


@pytest.mark.parametrize("headers", [{"Origin": f"https://{ELSEWHERE}"}, {"Sec-Fetch-Site": "same-site"}])
def test_no_form_is_taken_from_another_site(scene, asker, unchanged, headers):
    def judge(route):
        answer = asker.ask(scene["admin"], route, scene.subjects(route)[0].values, headers)
        if answer.status != 403 or "another site" not in answer.text:
            yield f"{route}: {answer.status}"

    judging.report(asker.each(judge, FORMS))


class Workshop:
    """A site on which writes may succeed, since each gets subjects of its own."""

    def __init__(self, site):
        self.site = site
        self.admin = Person.of("admin", site.admin())
        self.moderator = Person.of("moderator", site.member())

    def prepare(self, route):
        """The least of those who may use the route, and values for its blanks."""
        person = {"anyone": Person("visitor"), "admin": self.admin, "moderator": self.moderator}.get(
            route.who
        )
        person = person or Person.of("member", self.site.member())
        values = {"pawn": self.site.member().name} if "pawn" in route.blanks else {}
        if route.blanks & {"community", "thing", "post", "comment"}:
            name = values["community"] = self.moderator.client.community()["name"]
            self.moderator.do("PUT", f"/v1/mod/communities/{name}/flair/post/topic", text="Topic")
            values["thing"] = values["post"] = person.client.submit(name)["id"]
        if "mail" in route.blanks:
            letter = person.do("POST", f"/v1/communities/{name}/modmail", subject="Hello", body="Hello")
            values["mail"] = letter["conversation"]["id"]
        return person, values


@pytest.fixture(scope="module")
def workshop(module_site):
    site = module_site(worker=False)
    with closing(Asker(site)) as asker:
        yield Workshop(site), asker


@pytest.mark.parametrize("route", WRITES, ids=str)
def test_whoever_may_is_heard_and_never_sent_to_another_site(workshop, route):
    shop, asker = workshop
    person, values = shop.prepare(route)
    lure = route if route.is_api else route._replace(address=f"{route.address}?next=//{ELSEWHERE}/")
    answer = asker.ask(person, lure, values, {"Referer": f"https://{ELSEWHERE}/"})
    refusals = {401, 403} if "dead" in route.notes else {401, 403, 404}
    assert answer.status < 500, answer.text
    assert answer.status not in refusals, answer.text
    logs_out = "Max-Age=0" in answer.headers.get("set-cookie", "")
    assert logs_out or not answer.asks_for_login
    assert not answer.headers.get("location", "/").startswith(("//", "http"))
