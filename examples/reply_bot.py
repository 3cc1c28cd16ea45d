"""Answers every comment that says "!roll" with a throw of a die.

    python reply_bot.py COMMUNITY

It reads its login and the site's address from the [hubbub] section of praw.ini. See docs/reddit-api.md.
"""

import random
import sys

import praw
from praw.exceptions import RedditAPIException

COMMAND = "!roll"


def run(reddit: praw.Reddit, community: str) -> None:
    me = reddit.user.me()
    # A stream begins with the latest comments, so those that were answered before are marked by saving them.
    for comment in reddit.subreddit(community).stream.comments():
        if COMMAND not in comment.body.lower().split() or comment.author == me or comment.saved:
            continue
        try:
            comment.reply(f"You rolled a {random.randint(1, 6)}.")
        except RedditAPIException as refusal:  # Such as a locked thread.
            print(f"Could not answer {comment.permalink}: {refusal}", file=sys.stderr)
        else:
            comment.save()


if __name__ == "__main__":
    run(praw.Reddit("hubbub"), sys.argv[1])
