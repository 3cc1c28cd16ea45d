"""Small Reddit archives, and reading back what an import made of them."""

import json
import re
from types import SimpleNamespace

from xopen import xopen

OLD = 1_500_000_000
NEW = 1_700_000_000
SILENT = SimpleNamespace(begin=lambda step, total: None, reach=lambda done: None)


def post(id, subreddit, **fields):
    record = {"id": id, "subreddit": subreddit, "author": "poster", "created_utc": OLD, "score": 1}
    return record | {"title": f"Post {id}", "selftext": f"Text {id}", "is_self": True} | fields


def comment(id, on, parent=None, **fields):
    """On the record `on`, and by default with its id as its text."""
    return {
        "id": id,
        "link_id": f"t3_{on['id']}",
        "parent_id": f"t1_{parent}" if parent else f"t3_{on['id']}",
        "subreddit": on["subreddit"],
        "author": "commenter",
        "created_utc": on["created_utc"] + 60,
        "score": 1,
        "body": id,
    } | fields


def write(path, records):
    """Compressed as its name says. A record that is bytes is written as it is."""
    with xopen(path, "wb", threads=0) as file:
        for record in records:
            file.write((record if isinstance(record, bytes) else json.dumps(record).encode()) + b"\n")
    return path


def counted(result, label):
    """The number on a line of the summary."""
    found = re.search(rf"^ *([\d,]+) {re.escape(label)}", result.stdout, re.MULTILINE)
    return int(found[1].replace(",", "")) if found else 0


def posts_of(client, community, **params):
    return client.read(f"/v1/communities/{community}/posts", **{"limit": 100, "sort": "new", **params})[
        "posts"
    ]


def whole_thread(client, post_id, sort="best"):
    """Every comment that following every stub reaches, as often as it is reached."""
    path = f"/v1/posts/{post_id}/comments"
    reached, slices = [], [client.read(path, sort=sort)]
    while slices:
        part = slices.pop()
        waiting = part["comments"][::-1]
        while waiting:
            reached.append(waiting.pop())
            waiting += reached[-1]["replies"][::-1]
        for stub in part["more"]:
            after = {"after": stub["after"]} if stub["after"] else {}
            slices.append(
                client.read(f"{path}/more", children=",".join(stub["children"]), sort=sort, **after)
            )
    return reached


def shape(client, post_id):
    """Each real comment's text, with its parent's text and its depth."""
    reached = whole_thread(client, post_id)
    bodies = {c["id"]: c["body"] for c in reached}
    assert len(bodies) == len(reached)
    return {c["body"]: (bodies.get(c["parent_id"]), c["depth"]) for c in reached if c["state"] == "visible"}
