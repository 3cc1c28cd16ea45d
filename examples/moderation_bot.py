"""Removes posts whose titles are all capitals, and tells their authors why.

    python moderation_bot.py COMMUNITY

Its account must moderate the community. It reads its login and the site's address from the [hubbub] section
of praw.ini. See docs/reddit-api.md.
"""

import asyncio
import sys

import asyncpraw

SHORTEST_SHOUT = 12
ADVICE = "This post was removed because its title is all capitals. Please post it again in ordinary letters."


async def run(community: str) -> None:
    async with asyncpraw.Reddit("hubbub") as reddit:
        subreddit = await reddit.subreddit(community)
        async for post in subreddit.stream.submissions():
            if len(post.title) < SHORTEST_SHOUT or not post.title.isupper() or post.approved:
                continue
            notice = await post.reply(ADVICE)
            await notice.mod.distinguish(sticky=True)
            await post.mod.lock()
            await post.mod.remove(mod_note="Title in capitals")


if __name__ == "__main__":
    asyncio.run(run(sys.argv[1]))
