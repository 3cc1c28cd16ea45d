import msgspec
import pytest

from hubbub.features.automod import Changes, Community, Flair, Message, Outcome, evaluate
from hubbub.features.automod.acting import BOT_NOTICE, MAX_NOTICES
from tests.features.automod.judging import PERMALINK, comment, facts, judge, link, post, rules

POSTS = "type: submission\n"
SLOW = "body (regex, includes): '(a|aa)+$'\n"
STUBBORN = post(body="a" * 80 + "!")


def run(*configs, item=None, **others):
    return evaluate(rules(*configs), facts(item, **others))


@pytest.mark.parametrize(
    ("actions", "changes"),
    [
        ("action: remove\naction_reason: By {{author}}", Changes("remove", "By ann")),
        ("action: spam", Changes("spam")),
        ("action: filter", Changes("filter")),
        ("action: report\nreport_reason: Look", Changes(reports=["Look"])),
        (
            "set_locked: true\nset_nsfw: false\nset_spoiler: true",
            Changes(locked=True, nsfw=False, spoiler=True),
        ),
        ("set_sticky: true", Changes(pinned=True)),
        ("set_sticky: false", Changes(pinned=False)),
        ("set_sticky: 2", Changes(pinned=True, pin_slot=2)),
        ("set_suggested_sort: confidence", Changes(suggested_sort="best")),
        ("set_suggested_sort: blank", Changes()),
        ("set_flair: News", Changes(flair=Flair("News"))),
        ("set_flair: [News, 'a-b <c>']", Changes(flair=Flair("News", "a-b c"))),
        ("set_flair: {text: News}", Changes(flair=Flair("News"))),
        (f"set_flair: [{'x' * 70}, {'c ' * 12}]", Changes(flair=Flair("x" * 64, " ".join("c" * 10)))),
    ],
)
def test_changes(actions, changes):
    assert judge(POSTS + actions).item == changes


def test_what_is_already_set_stays():
    item = post(flair=Flair("Old"), has_suggested_sort=True)
    assert judge(POSTS + "set_flair: New\nset_suggested_sort: new", item).item == Changes()
    assert judge(POSTS + "set_flair: New\noverwrite_flair: true", item).item.flair == Flair("New")
    assert judge(POSTS + "set_flair: ''\noverwrite_flair: true", item).item.flair == Flair()


@pytest.mark.parametrize(
    ("mapping", "flair"),
    [
        ("template_id: t", Flair("News", "blue", "t")),
        ("template_id: t, text: Mine", Flair("Mine", "blue", "t")),
        ("template_id: unknown, text: Mine", Flair("Mine")),
        ("template_id: unknown", None),
    ],
)
def test_flair_templates(mapping, flair):
    community = Community(name="pets", post_flair_templates={"t": Flair("News", "blue")})
    ruleset = rules(f"{POSTS}set_flair: {{{mapping}}}\noverwrite_flair: true")
    assert evaluate(ruleset, facts(post(flair=Flair("Old")), community=community)).item.flair == flair
    assert ruleset.rules[0].template_ids() == {"unknown" if "unknown" in mapping else "t"}


def test_actions_on_the_author_and_the_parent():
    config = """
        body: solved
        set_locked: true
        author: {set_flair: [Helper, gold]}
        parent_submission: {set_flair: 'Solved by {{author}}', action: filter, action_reason: Done}
    """
    outcome = judge(config, comment("Solved!"))
    assert outcome.item == Changes(locked=True)
    assert outcome.author_flair == Flair("Helper", "gold")
    assert outcome.parent == Changes("filter", "Done", flair=Flair("Solved by ann"))
    assert judge(config, comment("solved"), parent=post(is_approved=True)).parent.verdict is None


def test_a_missing_parent_is_an_error_not_a_miss():
    orphan = msgspec.structs.replace(facts(comment()), parent=None)
    with pytest.raises(ValueError, match=r"Facts\.parent"):
        evaluate(rules("parent_submission: {title: x}\naction: remove"), orphan)


def test_comments_and_messages():
    config = """
        body: cat
        comment: Hi
        comment_stickied: true
        comment_locked: true
        message: Hello
        modmail: See {{permalink}}
        modmail_subject: "{{body}}"
    """
    outcome = judge(config, post(body="cat\n" + "x" * 200))
    [reply] = outcome.replies
    assert (reply.body, reply.pinned, reply.locked) == ("Hi" + BOT_NOTICE, True, True)
    assert outcome.messages == [Message("AutoModerator notification", f"{PERMALINK}\n\nHello{BOT_NOTICE}")]
    assert outcome.modmail == [Message("cat " + "x" * 96, f"See {PERMALINK}")]
    outcome = judge(config, comment("cat"), is_deleted=True)
    assert (outcome.replies[0].pinned, outcome.messages) == (False, [])


def test_notices_are_limited_in_length_and_number():
    configs = [f"{POSTS}comment: '{number}{'{{body}}' * 50}'" for number in range(MAX_NOTICES + 1)]
    replies = run(*configs, item=post(body="x" * 40_000)).replies
    assert [len(reply.body) for reply in replies] == [10_000] * MAX_NOTICES


def test_the_first_removal_by_priority_ends_everything():
    outcome = run(
        POSTS + "priority: 99\ncomment: Hi",
        POSTS + "action: remove\npriority: -1",
        POSTS + "action: spam\nmodmail: Gone",
        POSTS + "action: filter",
    )
    assert (outcome.item.verdict, len(outcome.matched), outcome.replies, len(outcome.modmail)) == (
        "spam",
        1,
        [],
        1,
    )


def test_other_rules_all_act_by_priority_and_see_earlier_flair():
    outcome = run(
        "flair_text: First\naction: report\naction_reason: a",
        POSTS + "set_flair: Second\naction: report\naction_reason: b",
        POSTS + "set_flair: First\npriority: 1",
    )
    assert outcome.item == Changes(reports=["a", "b"], flair=Flair("First"))


@pytest.mark.parametrize(
    ("actions", "applies"),
    [
        *[(f"action: {action}", False) for action in ("remove", "spam", "filter", "report")],
        ("action: remove\nmoderators_exempt: false", True),
        ("comment: Hi", True),
        ("comment: Hi\nmoderators_exempt: true", False),
        ("parent_submission: {action: remove}", True),
    ],
)
def test_moderators(actions, applies):
    assert bool(judge(f"type: comment\n{actions}", comment(), is_moderator=True).matched) == applies


def test_moderators_decisions_and_the_bots_own_comments_stand():
    configs = (POSTS + "action: remove", POSTS + "set_locked: true")
    assert run(*configs, item=post(is_removed=True)) == Outcome()
    assert run(*configs, item=post(is_approved=True)).item == Changes(locked=True)
    assert run(*configs, is_automod=True) == Outcome()


@pytest.mark.parametrize(
    ("check", "state", "suspended", "verdict"),
    [
        (POSTS, {}, False, None),
        (POSTS, {"reports": 1}, False, None),
        ("reports: 1\n", {"reports": 1}, False, "approve"),
        (POSTS, {"is_caught_as_spam": True}, False, "approve"),
        (POSTS, {"is_caught_as_spam": True}, True, None),
        ("author: ann\n", {"is_caught_as_spam": True}, True, "approve"),
    ],
)
def test_approval(check, state, suspended, verdict):
    assert judge(check + "action: approve", post(**state), is_suspended=suspended).item.verdict == verdict


def test_rules_that_speak_act_once_and_others_repeat():
    ruleset = rules(
        *(POSTS + action for action in ("comment: Hi", "comment: Hi", "action: report", "set_nsfw: true"))
    )
    first = evaluate(ruleset, facts())
    assert (len(first.replies), len(first.acted)) == (1, 2)
    again = evaluate(ruleset, facts(), acted=first.acted)
    assert (again.replies, again.item, again.acted) == ([], Changes(nsfw=True), [])


def test_a_removal_rule_that_has_spoken_still_removes():
    ruleset = rules(POSTS + "action: remove\ncomment: No")
    again = evaluate(ruleset, facts(), acted=evaluate(ruleset, facts()).acted)
    assert (again.item.verdict, again.replies) == ("remove", [])


def test_a_removal_rule_that_times_out_holds_the_item():
    outcome = run(POSTS + "comment: Hi", SLOW + "action: remove", item=STUBBORN)
    assert (outcome.item, outcome.replies) == (Changes("filter", "The rule at line 4 ran out of time"), [])


def test_a_time_out_does_not_hold_when_the_answer_is_known_anyway():
    assert run(SLOW + "title: absent\naction: remove", item=STUBBORN) == Outcome()
    assert run(SLOW + "action: remove", POSTS + "action: spam", item=STUBBORN).item.verdict == "spam"


def test_another_rule_that_times_out_is_skipped():
    outcome = run("~" + SLOW + "comment: Hi", POSTS + "set_nsfw: true", item=STUBBORN)
    assert (outcome.item, outcome.replies, len(outcome.timed_out)) == (Changes(nsfw=True), [], 1)


QUICK = "body (includes): '!'\naction: spam"


def test_a_slow_rule_leaves_time_for_the_next():
    """Both limits are of processor time, and the slow search would take years, so no machine's speed matters."""
    outcome = run(SLOW + "action: remove", QUICK, item=STUBBORN)
    assert ([rule.line for rule in outcome.timed_out], outcome.item.verdict) == ([1], "spam")


def test_the_time_budget_covers_all_rules():
    ruleset = rules(*[SLOW + "action: remove"] * 50, QUICK)
    outcome = evaluate(ruleset, facts(STUBBORN), seconds=0.02)
    assert (len(outcome.timed_out), outcome.item.verdict) == (51, "filter")


PAGE = link("https://www.e.test/a", title="Sell 12 cats", body="{{author}} dog")


@pytest.mark.parametrize(
    ("checks", "item", "template", "text"),
    [
        (
            POSTS,
            PAGE,
            "{{kind}} {{subreddit}} {{url}} {{domain}}",
            "submission pets https://www.e.test/a e.test",
        ),
        (
            POSTS,
            PAGE,
            "{{author_flair_text}} {{author_flair_css_class}} {{author_flair_template_id}}",
            "a b c",
        ),
        (POSTS, PAGE, "{{body}} {{nope}} {{match}}", "{{author}} dog {{nope}} {{match}}"),
        ("type: comment", comment(), "{{kind}} {{title}} {{url}}", "comment A title {{url}}"),
        (
            r"title (regex): '(\d+) (cats)'",
            PAGE,
            "{{match}}|{{match-1}}|{{match-2}}|{{match-4}}",
            "12 cats|12 cats|12|{{match-4}}",
        ),
        ("title (regex): ['(x)', '(c)ats']", PAGE, "{{match-2}}|{{match-3}}", "|c"),
        (
            "title: sell\nbody (regex): d(o)g",
            PAGE,
            "{{match}} {{match-title}} {{match-body-2}}",
            "Sell Sell o",
        ),
        (
            "url+body: dog\ntitle#2: cats",
            PAGE,
            "{{match-url+body}} {{match-title#2}} {{match-title}}",
            "dog cats {{match-title}}",
        ),
        ("~title: cow\nbody: dog\nauthor: ann", PAGE, "{{match}} {{match-name}}", "dog {{match-name}}"),
    ],
)
def test_placeholders(checks, item, template, text):
    outcome = judge(f"{checks}\ncomment: '{template}'", item, flair=Flair("a", "b", "c"))
    assert outcome.replies[0].body == text + BOT_NOTICE
