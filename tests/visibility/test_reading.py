"""Every role against every state, on every route that reads."""

import pytest

from hubbub.runtime.webapp import REDDIT_API, create_app
from tests.visibility import judging
from tests.visibility.table import READS, REDDIT_ROUTES, ROUTES, shape_of

# These differ from an outsider only in what they may do, or in lists, so they are spared the single items.
ONLY_ON_LISTS = {"hider", "pending", "revoked"}


def test_the_table_holds_every_route_and_no_other():
    served = {
        shape_of(method, route.path)
        for route in create_app().app.routes
        for method in route.methods - {"OPTIONS"}
    }
    listed = {shape_of(route.method, route.address) for route in ROUTES}
    assert not served - listed, "Add these routes to tests/visibility/routes.txt"
    assert not listed - served, "These routes are gone"


def test_the_table_holds_every_call_of_reddits_api():
    served = {shape_of(call.method, call.path): call.handler for call in REDDIT_API.calls}
    listed = {shape_of(route.method, route.address) for route in REDDIT_ROUTES}
    thread = served["GET", "/comments/{}"]
    assert {served[shape] for shape in served.keys() - listed} == {thread}, "Add it to reddit_routes.txt"
    assert not listed - served.keys(), "These calls are gone"


@pytest.mark.parametrize("route", READS, ids=str)
def test_each_role_sees_what_it_may_and_no_more(scene, asker, route):
    def faults_of(person, subject):
        answer = asker.ask(person, route, subject.values)
        reader = scene.visitor if "public" in route.notes else person
        yield from judging.leaks(scene, answer, route, person, subject)
        yield from caching_faults(answer, route, person)
        if person.role == "revoked" and answer.status == 401:
            return
        if subject.is_hidden_from(reader):
            keeps_its_place = "thread" in route.notes and subject.item.has_replies
            is_in_the_open = not subject.place.is_private
            if not (keeps_its_place and is_in_the_open) and not (route.who == "admin" and person.is_admin):
                yield from judging.differences(asker, answer, route, person, subject, reader)
        elif not route.allows(person, subject):
            if not judging.is_refusal(answer, route, person):
                yield f"is not refused: {answer.status}"
        elif answer.asks_for_login or (answer.status >= 400 and (answer.status, "dead") not in excused):
            yield f"is refused: {answer.status}"
        else:
            yield from judging.omissions(scene, answer, route, reader, subject)

    def judge(case):
        return (f"{case[0].role}, on {case[1]}: {fault}" for fault in faults_of(*case))

    excused = {(404, note) for note in route.notes}
    cases = [
        (person, subject)
        for subject in scene.subjects(route)
        for person in judging.cast_for(
            scene,
            route,
            subject,
            [role for role in scene.people if not (subject.item and role in ONLY_ON_LISTS)],
        )
    ]
    judging.report(asker.each(judge, cases))


def caching_faults(answer, route, person):
    if not answer.may_be_shared:
        return
    if "set-cookie" in answer.headers:
        yield "sets a cookie in an answer that may be shared"
    # Pictures have a test of their own.
    if "public" in route.notes or "file" in route.notes:
        return
    if person.is_logged_in:
        yield "may be cached for others"
    elif ("authorization" if route.is_api else "cookie") not in answer.headers.get("vary", ""):
        yield "a cache would give the visitor's copy to members"


def test_only_a_picture_that_visitors_may_see_can_be_cached(scene, asker):
    route = next(route for route in READS if "file" in route.notes)
    answers = {
        subject.item.state: asker.ask(scene["admin"], route, subject.values)
        for subject in scene.subjects(route)
    }
    assert [state for state, answer in answers.items() if answer.may_be_shared] == ["visible"]
