"""A community with its moderator, for tests of moderation."""

from tests.support.client import expect
from tests.support.waiting import eventually


class Club:
    def __init__(self, site, **fields):
        self.site = site
        self.mod = site.member()
        self.name = self.mod.community(**fields)["name"]
        self.path = f"/v1/communities/{self.name}"
        self.tools = f"/v1/mod/communities/{self.name}"

    def automod(self, yaml):
        saved = expect(self.mod.put(f"{self.tools}/automod", json={"yaml": yaml}), 200)
        assert saved["rejected"] == []
        return saved

    def queue(self, **params):
        return self.mod.read(f"{self.tools}/queue", **params)["items"]

    def log(self, **filters):
        return self.mod.read(f"{self.tools}/log", **filters)["items"]

    def decide(self, action, thing, status=200, **fields):
        return expect(self.mod.post(f"/v1/mod/things/{thing['id']}/{action}", json=fields), status)

    def now(self, thing):
        return self.mod.read(f"/v1/things/{thing['id']}")

    def screened(self, thing):
        self.site.settle()
        return self.now(thing)

    def listed(self, reader):
        return ids(reader.read(f"{self.path}/posts", sort="new")["posts"])

    def wait_until_listed(self, reader, posts):
        eventually(lambda: self.listed(reader) == ids(posts))


def ids(items):
    return [item["id"] for item in items]


def report(client, thing, status=201, **fields):
    return expect(client.post(f"/v1/things/{thing['id']}/reports", json=fields or {"reason": "Spam"}), status)


def mark(client, thing, status=200, **marks):
    return expect(client.patch(f"/v1/things/{thing['id']}/marks", json=marks), status)


def edit(client, thing, body):
    return expect(client.patch(f"/v1/things/{thing['id']}", json={"body": body}), 200)


def notices_of(site, client):
    """(kind, subject, text) of each, oldest first. The unread count must agree with them."""
    rows = site.sql(
        """
        SELECT kind, subject, text, is_read, unread FROM accounts a LEFT JOIN notices ON account_id = a.id
        WHERE name = $1 ORDER BY notices.id
        """,
        client.name,
    )
    assert rows[0]["unread"] == sum(row["is_read"] is False for row in rows)
    return [tuple(row)[:3] for row in rows if row["kind"]]
