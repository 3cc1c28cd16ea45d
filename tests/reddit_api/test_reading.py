"""Both clients read lists, accounts, communities and the inbox."""

import pytest

from tests.support.bots import done, every, ids, loaded, until_listed
from tests.support.client import unique
from tests.support.oauth import app_options, register
from tests.support.searching import word

POST_FIELDS = """
    author_fullname subreddit_id subreddit_name_prefixed domain thumbnail author_flair_text author_flair_css_class
    distinguished link_flair_text link_flair_css_class link_flair_template_id suggested_sort removed_by_category
    created upvote_ratio ups downs saved stickied locked archived over_18 spoiler hidden hide_score is_video
    num_reports user_reports mod_reports approved_by banned_by author_flair_template_id gilded media pinned
    total_awards_received num_crossposts is_original_content contest_mode is_robot_indexable
"""
COMMENT_FIELDS = """
    author_fullname subreddit_id subreddit_name_prefixed permalink body_html link_author link_permalink link_url
    author_flair_text author_flair_css_class distinguished created created_utc edited score ups downs likes
    controversiality saved stickied locked archived score_hidden collapsed
    num_reports user_reports mod_reports approved_by banned_by author_flair_template_id gilded
"""


async def test_lists_of_posts_and_comments(site, club):
    mod, user, sub, rare = club.mod, club.user, club.as_user, word()
    host = f"{word()}.example"
    link = f"https://{host}/a?b=1&c=2"
    text = await done(club.as_mod.submit(f"<{rare}> & co", selftext="Some *words*"))
    linked = await done(club.as_mod.submit("A link", url=link))
    other = await done(mod.subreddit.create(unique("c")))
    apart = await done(other.submit("Apart", selftext=""))
    comment = await done(linked.reply("First"))
    await done(sub.subscribe())
    await done((await done(user.submission(text.id))).upvote())
    await until_listed(sub.top, [text, linked])
    await until_listed(sub.comments, [comment])

    second, first = await every(sub.new())
    assert (first.title, first.selftext, first.likes) == (f"<{rare}> & co", "Some *words*", True)
    assert (first.author.name, first.subreddit.display_name, first.score) == (club.mod_name, club.name, 2)
    assert (first.url, first.is_self, first.edited) == (site.url + first.permalink, True, False)
    assert "<em>words</em>" in first.selftext_html and isinstance(first.created_utc, float)
    assert (second.url, second.likes, second.num_comments, second.name) == (link, None, 1, linked.fullname)
    assert (first.thumbnail, second.thumbnail) == ("self", "default")
    (found,) = await every(sub.comments())
    assert (found.link_title, found.parent_id, found.is_submitter) == ("A link", linked.fullname, True)
    assert {*POST_FIELDS.split()} <= vars(first).keys() and {*COMMENT_FIELDS.split()} <= vars(found).keys()

    both = {text.id, linked.id}
    for lists in (sub, user.front):
        for sort in ("hot", "new", "rising", "top", "controversial"):
            assert set(await ids(getattr(lists, sort)(limit=None))) == both, sort
    assert set(await ids(sub.top(time_filter="hour"))) == both
    assert linked.id in await ids(user.front.best(limit=None))
    assert await ids(user.domain(host).new()) == [linked.id]
    assert await ids((await done(user.subreddit(f"{club.name}+{other}"))).new()) == [
        apart.id,
        linked.id,
        text.id,
    ]
    assert await ids((await done(mod.subreddit("mod"))).comments()) == [comment.id]
    everything = await done(user.subreddit("all"))
    assert apart.id in await ids(everything.new()) and comment.id in await ids(everything.comments())

    for sort, (one, two) in {sub.new: (linked, text), sub.top: (text, linked)}.items():
        assert await ids(sort(params={"after": one.fullname})) == [two.id]
        assert await ids(sort(params={"before": two.fullname})) == [one.id]

    await until_listed(lambda: sub.search(rare, sort="new"), [text])
    assert await ids(everything.search(f"{rare} author:{club.mod_name}", time_filter="day")) == [text.id]
    assert await ids(other.search(rare)) == []

    asked = [text.fullname, "t3_nothing", comment.fullname, club.as_mod.fullname]
    assert await ids(user.info(fullnames=asked)) == [text.id, comment.id, club.as_mod.id]
    assert await ids(user.info(url=link)) == [linked.id]
    assert await ids(user.info(subreddits=[club.name.upper(), "nowhere"])) == [club.as_mod.id]
    assert (await done(user.comment(comment.id))).body == "First"
    assert (await done(user.submission(url=first.url))).title == first.title

    author = await done(user.redditor(club.mod_name))
    assert await ids(author.new()) == [comment.id, apart.id, linked.id, text.id]
    assert await ids(author.submissions.new(limit=2)) == [apart.id, linked.id]
    assert await ids(author.comments.top()) == [comment.id]
    assert await ids(author.top()) == [text.id, comment.id, apart.id, linked.id]
    karma = (await done(mod.user.karma()))[club.as_mod]
    assert karma == {"link_karma": 1, "comment_karma": 0}


async def test_a_search_is_understood_or_refused(bots, club):
    sub, one, two, name = club.as_user, word(), word(), club.user_name
    both = await done(sub.submit(f"{one} {two}", selftext="NOT url:here"))
    alone = await done(sub.submit(one, selftext=""))
    await until_listed(lambda: sub.search(one, sort="new"), [alone, both])
    assert await ids(sub.search(f"({one} AND author:{name}) NOT {two}")) == [alone.id]
    assert await ids(sub.search(f'{one} "NOT url:here"')) == [both.id]
    for query in (
        f"author:{name}",
        f"{one} -author:{name}",
        f"{one} NOT author:{name}",
        f"{one} (author:{name} OR author:other)",
        f"{one} NOT ({two} OR other)",
        f"{one} flair_name:news",
        f"{one} subreddit:other",
    ):
        with bots.refused("NOT_SUPPORTED"):
            await every(sub.search(query))
    with bots.refused("NOT_SUPPORTED"):
        await every(sub.search(one, params={"type": "comment"}))
    with bots.refused("NOT_SUPPORTED"):
        await every((await done(club.user.subreddit(f"{sub}+other"))).search(one))


async def test_accounts_and_their_private_lists(bots, club):
    me = await done(club.user.user.me())
    assert (me.name, me.link_karma, me.is_mod) == (club.user_name, 0, False)
    seen = await loaded(club.mod.redditor(club.user_name.upper()))
    assert (seen.id, seen.total_karma) == (me.id, 0)
    (partial,) = await every(club.mod.redditors.partial_redditors([me.fullname, "t2_nobody"]))
    assert partial.name == me.name

    made = [await done(club.as_mod.submit("Post", selftext="")) for _ in range(2)]
    up, down = [await done(club.user.submission(post.id)) for post in made]
    for action in (up.upvote, down.downvote, up.save, down.save, down.hide):
        await done(action())
    assert await ids(me.saved()) == [down.id, up.id]
    assert await ids(me.saved(params={"after": down.fullname})) == [up.id]
    assert (await ids(me.upvoted()), await ids(me.downvoted())) == ([up.id], [down.id])
    assert [(post.id, post.hidden, post.likes) for post in await every(me.hidden())] == [
        (down.id, True, False)
    ]
    with pytest.raises(bots.errors.Forbidden):
        await every(seen.saved())
    with bots.refused("NOT_SUPPORTED"):
        await every(me.saved(params={"type": "comments"}))
    for action in (up.clear_vote, up.unsave, down.unsave, down.unhide):
        await done(action())
    assert await ids(me.upvoted()) == await ids(me.saved()) == await ids(me.hidden()) == []


async def test_communities(bots, site, club):
    mod, user = club.mod, club.user
    about = await loaded(club.as_user)
    assert (about.title, about.public_description, about.subscribers) == ("A club", "About it", 1)
    assert (about.over18, about.user_is_subscriber, about.subreddit_type) == (False, False, "public")
    closed = await done(mod.subreddit.create(unique("c"), subreddit_type="private", over_18=True))
    assert closed.over18 and closed.user_is_moderator
    with pytest.raises(bots.errors.NotFound):
        await every((await done(user.subreddit(closed.display_name))).new())
    with bots.refused("SUBREDDIT_EXISTS"):
        await done(user.subreddit.create(club.name))
    with bots.refused("BAD_SR_NAME"):
        await done(user.subreddit.create("gallery"))

    await done(closed.contributor.add(club.user_name))
    await done(about.subscribe(other_subreddits=[closed]))
    assert (
        await ids(user.user.subreddits())
        == await ids(mod.user.moderator_subreddits())
        == [closed.id, about.id]
    )
    assert await ids(user.user.contributor_subreddits()) == [closed.id]
    await done(about.unsubscribe())
    assert await ids(user.user.subreddits()) == [closed.id]

    reader = bots.login(app_options(site, register(site.member())))
    for directory in (reader.subreddits.new, reader.subreddits.popular, reader.subreddits.default):
        found = await ids(directory(limit=None))
        assert about.id in found and closed.id not in found
    assert await ids(reader.subreddits.search(club.name)) == [about.id]


async def test_the_inbox(bots, site, club):
    mod, inbox = club.mod, club.user.inbox
    post = await done(club.as_user.submit("Mine", selftext=""))
    quiet = await done(club.as_user.submit("Quiet", selftext="", send_replies=False))
    own = await done(post.reply("Also mine"))
    site.settle()
    await done((await done(mod.submission(quiet.id))).reply("Unheard"))
    to_post = await done((await done(mod.submission(post.id))).reply("On your post"))
    await until_listed(inbox.submission_replies, [to_post])
    to_comment = await done((await done(mod.comment(own.id))).reply("On your comment"))
    await until_listed(inbox.comment_replies, [to_comment])
    mention = await done((await done(club.as_mod.submit("Theirs", selftext=""))).reply(f"u/{club.user_name}"))
    await until_listed(inbox.mentions, [mention])
    await done(club.as_mod.contributor.add(club.user_name))

    message, *comments = await every(inbox.all())
    assert [each.type for each in comments] == ["username_mention", "comment_reply", "post_reply"]
    assert (message.was_comment, message.new, message.dest) == (False, True, club.user_name)
    assert message.first_message_name is None
    assert await ids(inbox.messages()) == [message.id] and "approved member" in message.subject
    reply = comments[1]
    assert (reply.submission.id, reply.link_title, reply.was_comment) == (post.id, "Mine", True)
    assert (await done(reply.refresh())).body == "On your comment"
    assert await ids(inbox.unread(params={"before": reply.fullname})) == [message.id, mention.id]

    await done(inbox.mark_read([message, *comments[:2]]))
    assert await ids(inbox.unread()) == [to_post.id]
    await done(reply.mark_unread())
    assert await ids(inbox.unread(mark_read=True)) == [to_comment.id, to_post.id]
    assert await ids(inbox.unread()) == []
    await done(message.mark_unread())
    assert (await done(club.user.user.me(use_cache=False))).inbox_count == 1
    await done(inbox.mark_all_read())
    assert await ids(inbox.unread()) == []

    await done(quiet.enable_inbox_replies())
    heard = await done((await done(mod.submission(quiet.id))).reply("Heard"))
    await until_listed(inbox.unread, [heard])

    await done(club.as_user.message(subject="Help", message="Please"))
    (sent,) = await every(inbox.sent())
    assert (sent.subject, sent.body, sent.dest) == ("Help", "Please", club.name)
    (letter,) = await every(mod.inbox.messages())
    assert (await done(letter.reply("Gladly"))).body == "Gladly"
    assert (await every(inbox.messages()))[0].body == "Gladly"
    with bots.refused("NOT_SUPPORTED"):
        await done(message.reply("Thanks"))
    with bots.refused("NOT_SUPPORTED"):
        await done((await done(mod.redditor(club.user_name))).message(subject="Hello", message="You"))
