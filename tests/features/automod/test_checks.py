import json
import re
import warnings

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from hubbub.features.automod import Community, Flair
from tests.features.automod.judging import DAY, comment, judge, link, matches, post

UPLOAD = "https://hubbub.test/media/a.png"


@pytest.mark.parametrize(
    ("check", "hits", "misses"),
    [
        ("body: cat", ["a cat.", "cat-food", "CAT"], ["cats", "cat_food"]),
        ("body: c++", ["c++x"], ["abc++"]),
        ("body: $5", ["us$5"], ["$50"]),
        ("body: caf", ["caf"], ["café"]),
        ("body: cafe\u0301", ["caf\xe9", "cafe\u0301"], ["cafe"]),
        ("body: caf\xe9", ["caf\xe9", "cafe\u0301"], ["cafe"]),
        ("body: 猫", ["猫"], ["黒猫です"]),
        ("body: [a.c, dog]", ["a.c", "dog"], ["abc"]),
        ("~body: [cat, dog]", ["cow", ""], ["dog"]),
        ("body (includes): cat", ["scats"], ["c at"]),
        ("body (full-exact): cat", ["Cat", "cat\n"], ["cat!", "cat\ndog"]),
        ("body (full-text): cat", ["**cat!** "], ["a cat"]),
        ("body (starts-with): cat", ["cats"], ["a\ncat"]),
        ("body (ends-with): cat", ["scat", "cat\r\n"], ["cat\na"]),
        ("body (starts-with, ends-with): cat", ["cats"], ["scat"]),
        ("body (case-sensitive): Cat", ["Cat"], ["cat"]),
        ("body: cat\nbody#2: dog", ["dog cat"], ["cat", "dog"]),
        ("title+body: cat", ["cat"], ["dog"]),
        ("~title+body#two (regex, includes): 'c.t'", ["dog"], ["scuttle"]),
        ("body (regex): 'c.t'", ["cut", "c\nt"], ["cuts"]),
        (r"body (regex): '(?<!\d)\d{3}(?!-)'", ["a 123"], ["123-4"]),
        (r"body (regex): '(a)\2'", ["aa"], ["ab"]),
        ("body (regex): 'a(?#a note: ([)b'", ["ab"], ["a b"]),
        (r"body (regex): '\u00e9\è'", ["Éè"], ["ee"]),
        ("body (regex, case-sensitive): [cat, '(?i)dog']", ["CAT", "DOG"], ["cow"]),
        ("body (regex): '(?-i:Cat)s'", ["CatS"], ["cats"]),
        ("body (regex): '(?m)^cat$'", ["a\r\ncat\r\nb"], ["a cat"]),
        (r"body (regex): '\p{Cyrillic}+'", ["кот"], ["cat"]),
        (r"body (regex): '\w+\b'", ["猫"], ["!"]),
        (r"body (regex): '\e[[a]x{e<2}'", ["e[x{e<2}"], ["eax"]),
        (f"body: {'ab ' * 99}c", ["ab " * 99 + "c"], ["ab " * 98 + "c"]),
        ("body (regex): '" + r"\x61b?" * 99 + "'", ["a" * 99], ["a" * 98]),
        ("body_longer_than: 3", ["abcd", "a  b"], ["..abc!!", ""]),
        ("body_shorter_than: 3", ["**ab**", "?!?!"], ["abc"]),
        ("body: cat\nignore_blockquotes: true", ["> dog\n\ncat"], ["> cat\n\ndog"]),
        ("body_shorter_than: 4\nignore_blockquotes: true", ["> long quote\n\na\n\n\nb"], ["abcd"]),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_searches(check, hits, misses):
    assert [body for body in hits + misses if matches(check, comment(body))] == hits


@pytest.mark.parametrize(
    ("check", "hits", "misses"),
    [
        (
            "domain: example.com",
            ["WWW.Example.com", "a.example.com:8/x", "example.com."],
            ["not-example.com", "example.com.au"],
        ),
        ("domain (full-exact): example.com", ["www.example.com"], ["a.example.com"]),
        ("domain+title: example.com", ["example.com.au"], ["examples.com"]),
        ("url: ample", ["example.com"], ["e.test", "[broken"]),
        ("~domain: e.test", ["[broken", "e.test@other.test"], ["e.test"]),
        ("standard: image hosting sites", ["i.imgur.com/a"], ["e.test"]),
        ("standard: direct image links", ["e.test/a.JPG", "e.test/a.gifv?x=1"], ["e.test/a.png/b"]),
        ("standard: video hosting sites", ["youtu.be/a"], ["e.test"]),
        ("standard: streaming sites", ["twitch.tv/a"], ["e.test"]),
        ("standard: crowdfunding sites", ["kck.st/a"], ["e.test"]),
        ("standard: meme generator sites", ["imgflip.com/a"], ["e.test"]),
        ("standard: facebook links", ["m.facebook.com/a", "fb.me/a"], ["nfb.com"]),
        ("standard: amazon affiliate links", ["amazon.co.uk/dp/1?a=b&tag=c-21"], ["amazon.com/dp/1"]),
        ("standard: streaming sites\ndomain: e.test", ["e.test"], ["twitch.tv"]),
    ],
)
def test_links(check, hits, misses):
    assert [url for url in hits + misses if matches(check, link(f"https://{url}"))] == hits


ITEMS = {
    "comment": comment("cat", is_top_level=True, is_edited=True, id="c_1"),
    "text": post(body="cat", flair=Flair("Good news", "green", "t1"), reports=2),
    "link": link("https://e.test/cat", age_seconds=200 * DAY),
    "image": post("image", url=UPLOAD, image_count=1, body="dog"),
    "gallery": post("image", url=UPLOAD, image_count=2),
    "video": post("video", url="https://hubbub.test/media/a.mp4"),
}
POSTS = "text link image gallery video"


@pytest.mark.parametrize(
    ("check", "kinds"),
    [
        ("type: comment", "comment"),
        ("type: submission", POSTS),
        ("type: text submission", "text"),
        ("type: link submission", "link image gallery video"),
        ("type: gallery submission", "gallery"),
        ("is_gallery: true", "gallery"),
        ("type: any\nbody: cat", "comment text"),
        ("~title: dog", POSTS),
        ("body: cat\nset_flair: x", "text"),
        ("is_top_level: true", "comment"),
        ("parent_submission: {title: title}", "comment"),
        ("parent_submission: {~title: title}", ""),
        ("is_edited: false", POSTS),
        ("id: c_1", "comment"),
        ("reports: 2", "text"),
        ("reports: 3", ""),
        ("past_archive_date: true", "link"),
        ("url+body: cat", "comment text link"),
        ("~body: cow", "comment text image"),
        ("~body: cow\ntitle: title", POSTS),
        ("~url: cow", "link image gallery video"),
        ("body_longer_than: 5", "link gallery video"),
        ("domain: self.pets", "text"),
        ("domain: hubbub.test", "image gallery video"),
        ("domain: [i.redd.it, v.redd.it]", "image video"),
        ("flair_text: good news\nflair_css_class: green\nflair_template_id: t1", "text"),
        ("flair_text: news", ""),
        ("flair_text: ''", "link image gallery video"),
        ("subreddit: {name: pets, is_nsfw: false}", f"comment {POSTS}"),
        (
            "is_poll: false\nis_original_content: false\nis_meta_discussion: false\ndiscussion_type: null",
            POSTS,
        ),
        ("title+media_title: title", POSTS),
        ("title: title\n~poll_option_text: x", POSTS),
        ("author: {is_gold: false}", f"comment {POSTS}"),
        *[
            (check, "")
            for check in (
                "type: crosspost submission",
                "type: poll submission",
                "is_poll: true",
                "poll_option_count: '> 1'",
                "discussion_type: chat",
                "author: {is_gold: true}",
                "title: title\n~media_author: x",
                "title: title\n~crosspost_title: x",
                "crosspost_subreddit: {is_nsfw: false}",
                "title: title\ncomment: '{{media_title}}'",
                "subreddit: {event_label: x}",
            )
        ],
    ],
)
def test_which_items_a_check_fits(check, kinds):
    assert [name for name, item in ITEMS.items() if matches(check, item)] == kinds.split()


@pytest.mark.parametrize(
    ("check", "hit", "miss"),
    [
        ("bob", {"name": "bob-2"}, {"name": "bobby"}),
        ("[bob, cy]", {"name": "Cy"}, {}),
        ("{~name: ann}", {"name": "bob"}, {}),
        ("{id: u_1}", {"id": "u_1"}, {"id": "u_12"}),
        ("{flair_template_id: t}", {"flair": Flair(template_id="t")}, {}),
        ("{is_moderator: true}", {"is_moderator": True}, {}),
        ("{is_contributor: false}", {}, {"is_approved_member": True}),
        ("{is_submitter: true}", {"is_submitter": True}, {}),
        ("{has_verified_email: yes}", {"has_verified_email": True}, {}),
        ("\n  post_karma: < 10", {"post_karma": 9}, {"post_karma": 10}),
        ("{link_karma: '>10'}", {"post_karma": 11}, {"post_karma": 10}),
        ("{post_karma: '= 0'}", {"post_karma": -5}, {"post_karma": 1}),
        ("{comment_karma: '== -100'}", {"comment_karma": -500}, {"comment_karma": -99}),
        ("{comment_karma: 5}", {"comment_karma": 5}, {"comment_karma": 6}),
        (
            "{combined_karma: '> 0'}",
            {"post_karma": 101, "comment_karma": -500},
            {"post_karma": 1, "comment_karma": -1},
        ),
        ("{post_subreddit_karma: < 0}", {"community_post_karma": -1}, {"post_karma": -1}),
        ("{comment_subreddit_karma: < 0}", {"community_comment_karma": -1}, {"comment_karma": -1}),
        ("{combined_subreddit_karma: '> 1'}", {"community_post_karma": 1, "community_comment_karma": 1}, {}),
        *[
            (f"{{account_age: < 2 {unit}}}", {"age_seconds": 2 * seconds - 1}, {"age_seconds": 2 * seconds})
            for unit, seconds in {
                "": DAY,
                "minutes": 60,
                "hour": 3600,
                "Days": DAY,
                "weeks": 7 * DAY,
                "months": 30 * DAY,
                "years": 365 * DAY,
            }.items()
        ],
        ("{post_karma: < 1, comment_karma: < 1}", {}, {"post_karma": 5}),
        (
            "{post_karma: < 1, account_age: < 1, satisfy_any_threshold: true}",
            {"post_karma": 5},
            {"post_karma": 5, "age_seconds": DAY},
        ),
        ("{post_karma: < 1, name: ann, satisfy_any_threshold: true}", {}, {"name": "bob"}),
        ("{post_karma: < 1}", {}, {"is_suspended": True}),
        ("{account_age: < 1}", {}, {"is_established": True}),
    ],
)
def test_author_checks(check, hit, miss):
    assert matches(f"author: {check}", comment(), **hit)
    assert not matches(f"author: {check}", comment(), **miss)


def test_a_negated_name_beside_other_author_checks():
    check = "~author: [bob]\nauthor: {is_submitter: true}"
    assert matches(check)
    assert not matches(check, name="bob")


def test_community_checks():
    assert not matches("subreddit: {is_nsfw: false}", community=Community(name="pets", is_nsfw=True))


ATOMS = [
    *"ab.^$|*+?()[]{}-,2",
    "(?:",
    "(?=",
    "(?!",
    "{2}",
    "{1,2}",
    "[^a]",
    "[]a]",
    r"\w",
    r"\b",
    r"\]",
    r"\(",
    "a" * 79,
]


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    st.lists(st.sampled_from(ATOMS), min_size=1, max_size=6).map("".join), st.text("ab{}[]( 2", max_size=6)
)
def test_patterns_match_as_in_the_standard_library(pattern, tail):
    with warnings.catch_warnings(action="ignore"):
        try:
            reference = re.compile(pattern, re.DOTALL)
        except re.error:
            assume(False)
    for body in (tail, "a" * 160 + tail):
        outcome = judge(
            f"body (regex, includes): {json.dumps(pattern)}\nmodmail: '<{{{{match}}}}>'", comment(body)
        )
        found = reference.search(body)
        assert [mail.body.partition("\n\n")[2] for mail in outcome.modmail] == (
            [f"<{found[0]}>"] if found else []
        )
