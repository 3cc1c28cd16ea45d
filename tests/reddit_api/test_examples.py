"""The example bots, run as their readers would run them."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.support.oauth import praw_options
from tests.support.waiting import eventually

EXAMPLES = Path(__file__).parents[2] / "examples"


@contextmanager
def running(name, site, member, community, folder):
    settings = "".join(f"{key} = {value}\n" for key, value in praw_options(site, member).items())
    (folder / "praw.ini").write_text(f"[hubbub]\n{settings}")
    env = {"HOME": str(folder), "PRAW_ALLOW_ENDPOINT_OVERRIDE": "1"}
    with subprocess.Popen([sys.executable, EXAMPLES / name, community], cwd=folder, env=env) as bot:
        try:
            yield
            assert bot.poll() is None
        finally:
            bot.terminate()


def test_the_reply_bot(site, tmp_path):
    bot, member = site.member(), site.member()
    name = member.community()["name"]
    post = member.submit(name)
    member.comment(post, "No command here")
    asked = member.comment(post, "Let me !roll")

    def replies():
        thread = bot.read(f"/v1/posts/{post['id']}/comments")["comments"]
        return [(each["id"], reply["body"][:13]) for each in thread for reply in each["replies"]]

    with running("reply_bot.py", site, bot, name, tmp_path):
        assert eventually(replies, 40) == [(asked["id"], "You rolled a ")]


def test_the_moderation_bot(site, tmp_path):
    bot, member = site.member(), site.member()
    name = bot.community()["name"]
    calm, loud = member.submit(name, "A calm question"), member.submit(name, "READ THIS RIGHT NOW")
    with running("moderation_bot.py", site, bot, name, tmp_path):
        eventually(lambda: bot.read(f"/v1/mod/communities/{name}/log", action="note")["items"], 40)
    now = bot.read(f"/v1/posts/{loud['id']}")
    assert (now["state"], now["locked"]) == ("removed", True)
    (notice,) = bot.read(f"/v1/posts/{loud['id']}/comments")["comments"]
    assert notice["distinguished"] == "moderator" and "all capitals" in notice["body"]
    assert bot.read(f"/v1/posts/{calm['id']}")["state"] == "visible"
