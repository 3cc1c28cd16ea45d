"""Short ways to build facts and run a config on them."""

import textwrap

from hubbub.features.automod import Author, Community, Facts, Item, evaluate, load

DAY = 86_400
PERMALINK = "https://hubbub.test/p/1"


def post(kind="text", **fields):
    return Item(kind=kind, **{"title": "A title", "permalink": PERMALINK} | fields)


def link(url, **fields):
    return post("link", url=url, **fields)


def comment(body="", **fields):
    return Item(kind="comment", body=body, permalink=PERMALINK, **fields)


def rules(*configs):
    ruleset = load("\n---\n".join(map(textwrap.dedent, configs)))
    assert not ruleset.rejected
    return ruleset


def facts(item=None, parent=None, community=None, **author):
    item = item or post()
    return Facts(
        item=item,
        author=Author(**{"name": "ann"} | author),
        community=community or Community(name="pets"),
        parent=parent or (post() if item.kind == "comment" else None),
    )


def judge(config, item=None, **others):
    return evaluate(rules(config), facts(item, **others))


def matches(checks, item=None, **others):
    return bool(judge(f"{checks}\nmodmail: hit", item, **others).modmail)
