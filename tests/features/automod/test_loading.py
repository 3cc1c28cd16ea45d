import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hubbub.features.automod import MAX_CONFIG_BYTES, STANDARDS, evaluate, load
from tests.features.automod.judging import comment, facts, link, matches, post, rules

GOOD = "title: cat\naction: remove\n"
BOMB = "a: &a [x, x, x, x, x, x]\n" + "\n".join(
    f"{name}: &{name} [{f'*{last}, ' * 9}]" for last, name in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("/*", "invalid YAML"),
        ("body: [a, b", "invalid YAML"),
        ("body: 'open", "invalid YAML"),
        ('body (regex): "\\d"', "invalid YAML"),
        ("author: {post_karma: > 10}", "invalid YAML"),
        ("comment: {{match}}", "in quotes"),
        ("body: !cmd", "in quotes"),
        ("body: *star", "in quotes"),
        ("body: [a, [b]]", "in quotes"),
        ("body: [help, ?]", "in quotes"),
        ("body: !!python/object/apply:os.getcwd []", "in quotes"),
        ("body: a\x01", "control character"),
        ("body: a\ud800", "control character"),
        ("body: " + "[" * 100, "nest"),
        ("titel: x", "'titel' is not a check"),
        ("body+name: x", "is not a check"),
        ("author: {karma: '< 1'}", "'karma' is not a check"),
        ("author: {action: remove}", "'action' is not a check"),
        ("parent_submission: {comment: hi}", "'comment' is not a check"),
        ("body (includes, regx): x", "unknown modifier 'regx'"),
        ("title: []", "nothing to search for"),
        ("title:", "nothing to search for"),
        ("author:", "nothing to search for"),
        ("body (regex): '('", "missing )"),
        ("body (regex): 'a))'", "unbalanced"),
        ("body (regex): '[a'", "unterminated"),
        ("body (regex): '*a'", "nothing to repeat"),
        ("body (regex): 'a(?R)'", "not supported"),
        ("body (regex): '((a{999}){999}){999}'", "too large"),
        ("body (regex): '(a{999}[[:alpha:](]){999}'", "missing )"),
        (f"body (regex): '{'(' * 30}a{')+' * 30}'", "too large"),
        (f"body (regex): '{'(' * 500}a{')' * 500}'", "nested"),
        ("type: video", "must be one of"),
        ("standard: nice sites", "must be one of"),
        ("priority: high", "whole number"),
        ("is_edited: maybe", "true or false"),
        ("set_sticky: 3", "true or false"),
        ("set_flair: [a, b, c]", "a text and a CSS class"),
        ("set_flair: {colour: red}", "'colour' is not one of"),
        ("set_suggested_sort: qa", "not 'qa'"),
        ("set_contest_mode: true", "no contest mode"),
        ("author: {contributor_quality: '< low'}", "not supported"),
        ("author: {post_karma: '<= 5'}", "must be <, > or ="),
        ("author: {post_karma: '< 5 days'}", "must be <, > or ="),
        ("author: {account_age: '< 5 eons'}", "must be <, > or ="),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_a_broken_rule_is_rejected_with_its_line_and_the_rest_load(fault, reason):
    ruleset = load(f"{GOOD}---\naction: remove\n{fault}\nid: x\n---\n{GOOD}")
    assert [rule.ref.line for rule in ruleset.rules] == [1, 8]
    [rejected] = ruleset.rejected
    assert reason in rejected.reason
    assert rejected.line in ((5, 6) if fault == "/*" else (5,))


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ("action: remove", "no check"),
        ("type: any\nignore_blockquotes: true\ncomment: hi", "no check"),
        ("title: cat\naction_reason: why", "no action"),
        ("title: cat\naction: ban", "not 'ban'"),
        ("type: comment\ntitle: cat\naction: remove", "only to posts"),
        ("is_top_level: true\nset_flair: x", "only to comments"),
        ("parent_submission: {is_top_level: true}\naction: remove", "only to comments"),
        ("action: remove\nauthor:\n  post_karma: > 10", "invalid YAML"),
        ("action: remove\nauthor:\n  post_karma: >5", "in quotes"),
        ("author:\n\tname: x", "instead of tabs"),
        ("title:\xa0cat\naction: remove", "no-break space"),
        (f"```yaml\n{GOOD}```", "leave out the ```"),
        (BOMB, "aliases"),
        (GOOD + "#" * MAX_CONFIG_BYTES, "512 kB"),
        (GOOD + "#" + "é" * (MAX_CONFIG_BYTES // 2), "512 kB"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_rules_rejected_as_a_whole(config, reason):
    ruleset = load(config)
    assert not ruleset.rules
    assert reason in ruleset.rejected[0].reason


def test_repeats_are_limited_across_rules_too():
    ruleset = load("---\nbody (regex): '(a{100}){100}'\naction: remove\n" * 30)
    assert ruleset.rules
    assert "in all" in ruleset.rejected[0].reason


def test_sections():
    ruleset = load(
        f"# notes\n{'-' * 40}\n{GOOD}--- # next\nbody: x\ncomment: |\n  a\n  ---\n  b\n---\nwords\n---\n- a\n---"
    )
    assert (len(ruleset.rules), ruleset.rejected) == (2, ())
    assert [warning.line for warning in ruleset.warnings] == [12, 14]
    assert evaluate(ruleset, facts(comment("x"))).replies[0].body.startswith("a\n---\nb")


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_byte_order_mark_and_line_ends_change_nothing(ending):
    config = f"---\n{GOOD}---\nbody: x\ncomment: |\n  a\n  b\n---\nnope: 1\n"
    saved, clean = load("\ufeff" + config.replace("\n", ending)), load(config)
    assert [rule.ref for rule in saved.rules] == [rule.ref for rule in clean.rules]
    assert saved.rejected == clean.rejected


def test_keys_ignore_case_and_the_last_repeat_counts():
    assert matches("Title: dog\nTITLE: cat", post(title="cat"))
    assert not matches("Title: dog\nTITLE: cat", post(title="dog"))


@pytest.mark.parametrize("word", ["no", "on", "010", "1.10", "12:30", "null", "what?"])
def test_unquoted_options_mean_what_was_typed(word):
    assert matches(f"title (full-exact): [{word}]", post(title=word))


def test_a_dangling_dash_is_not_an_option():
    assert not matches("title:\n- cat\n-", post(title="dog"))


def test_aliases_work_within_a_rule():
    assert matches("title: &pets [cat, dog]\nbody: *pets", post(title="cat", body="dog"))


@pytest.mark.parametrize(
    ("check", "warning"),
    [
        ("author: {post_karma: 5}", "exactly equal"),
        ('body (regex): "\\bcat"', "backspace"),
        ("body: ['', a]", "empty option"),
        ("action: report", "repeated"),
        ("is_poll: true", "no polls"),
    ],
)
def test_warnings(check, warning):
    [remark] = rules(GOOD + check).warnings
    assert (remark.line, warning in remark.reason) == (3, True)


@pytest.mark.parametrize(
    ("check", "needs"),
    [
        ("author: {account_age: < 1}", set()),
        ("author: {combined_karma: < 1}", {"karma"}),
        ("author: {post_subreddit_karma: < 1}", {"community_karma"}),
        ("author: {is_contributor: no, is_submitter: no}", {"approved_member", "parent"}),
        ("parent_submission: {reports: 1}", {"parent", "reports"}),
        ("comment: '{{title}}'", {"parent"}),
        ("set_flair: {template_id: t}", {"flair_templates"}),
    ],
)
def test_needs(check, needs):
    assert rules(f"body: x\naction: remove\n{check}").needs == needs


def test_the_hash_follows_meaning_not_layout():
    first, same, other = rules(
        GOOD, "# why\nAction: remove\ntitle:   'cat'", "title: dog\naction: remove"
    ).rules
    assert first.ref.hash == same.ref.hash != other.ref.hash


def test_standard_lists_can_be_replaced():
    ruleset = load(
        "standard: streaming sites\naction: spam", {**STANDARDS, "streaming sites": ("domain", ["e.test"])}
    )
    assert evaluate(ruleset, facts(link("https://e.test/"))).item.verdict == "spam"


KEYS = "title ~body#2 url+body(regex) type author ~author parent_submission subreddit action comment message"
MORE_KEYS = "set_flair set_sticky reports account_age name text standard is_edited priority discussion_type"
VALUES = [
    "remove",
    "comment",
    "true",
    "1",
    "'< 1'",
    "[a, '(']",
    "[]",
    "{}",
    "''",
    "'{{match-2}}'",
    "&a b",
    "*a",
    "|",
    "",
]
lines = st.builds(
    "{}{}: {}".format,
    st.sampled_from(["", "", "", "  ", "---\n", "- "]),
    st.sampled_from(f"{KEYS} {MORE_KEYS}".split()),
    st.sampled_from(VALUES) | st.text(max_size=4),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.lists(lines, max_size=4))
def test_any_text_loads_or_is_rejected_on_one_of_its_lines(parts):
    config = "\n".join(["modmail: '{{match}}'", *parts])
    ruleset = load(config)
    assert ruleset.rules or ruleset.rejected
    assert all(1 <= remark.line <= len(config.splitlines()) for remark in ruleset.rejected)
    for item in (post(body="a"), comment("a")):
        assert len(evaluate(ruleset, facts(item)).matched) <= len(ruleset.rules)
