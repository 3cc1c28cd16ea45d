"""Reading lists and threads through the API."""


def ids(items):
    return [item["id"] for item in items]


def posts(client, path, **params):
    """The ids on one page."""
    return ids(client.read(path, **params)["posts"])


def flat(comments):
    """Nested comments in reading order."""
    found, stack = [], comments[::-1]
    while stack:
        found.append(stack.pop())
        stack += found[-1]["replies"][::-1]
    return found


def every_comment(client, post_id, sort="best", **params):
    """The first slice's comments, and those behind every stub."""
    path = f"/v1/posts/{post_id}/comments"
    found, stubs = [], []
    piece = client.read(path, sort=sort, **params)
    while True:
        found += flat(piece["comments"])
        stubs += piece["more"]
        if not stubs:
            return found
        stub = stubs.pop()
        after = {"after": stub["after"]} if stub["after"] else {}
        piece = client.read(f"{path}/more", children=",".join(stub["children"]), sort=sort, **after)
