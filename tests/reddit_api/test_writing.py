"""Both clients submit, edit and moderate."""

import pytest

from tests.support.bots import done, every, ids, loaded, until_listed

AUTOMOD = "config/automoderator"


async def test_writing_and_its_refusals(bots, club):
    user, sub = club.user, club.as_user
    post = await done(sub.submit("Title", selftext="Old", nsfw=True, spoiler=True))
    comment = await done(post.reply("Old"))
    reply = await done(comment.reply("Deeper"))
    assert (reply.parent_id, reply.link_id, reply.likes) == (comment.fullname, post.fullname, True)
    assert (await done(comment.edit("New"))).body == "New" and comment.edited > comment.created_utc
    await done(post.edit("New"))
    await done(comment.delete())
    now = await done(user.submission(post.id))
    assert (now.selftext, now.over_18, now.spoiler) == ("New", True, True)
    assert [(c.body, c.author) for c in now.comments.list()] == [
        ("[deleted]", None),
        ("Deeper", club.user_name),
    ]
    await until_listed(lambda: club.mod.info(fullnames=[comment.fullname]), [comment])
    parent = await loaded((await done(club.mod.comment(reply.id))).parent())
    assert (parent.body, parent.author) == ("[deleted]", None)
    profile = await done(user.subreddit(f"u_{club.user_name}"))
    own = await done(user.submission((await done(profile.submit("Own", selftext=""))).id))
    assert own.subreddit_name_prefixed == f"u/{club.user_name}"
    home = await loaded(own.subreddit)
    assert (home.display_name, home.subreddit_type, home.over18) == (f"u_{club.user_name}", "user", False)

    link = await done(sub.submit("Link", url="https://site.example/once"))
    await until_listed(lambda: club.as_mod.new(limit=1), [link])
    nowhere = await done(user.subreddit("nowhere"))
    for code, attempt in [
        ("NO_TEXT", lambda: post.reply("")),
        ("TOO_LONG", lambda: sub.submit("x" * 301, selftext="")),
        ("BAD_URL", lambda: sub.submit("Link", url="ftp://site.example/")),
        ("NO_URL", lambda: sub.submit("Link", url="")),
        ("ALREADY_SUB", lambda: sub.submit("Again", url="https://site.example/once", resubmit=False)),
        ("SUBREDDIT_NOEXIST", lambda: nowhere.submit("Title", selftext="")),
        ("DELETED_COMMENT", lambda: comment.reply("Late")),
        ("NOT_SUPPORTED", lambda: now.crosspost(sub)),
        ("NOT_SUPPORTED", lambda: sub.submit("Poll", poll={"duration": 1, "options": ["a", "b"]})),
        ("NOT_SUPPORTED", lambda: every(sub.search("flair:news"))),
        ("INVALID_OPTION", lambda: every(sub.hot(params={"after": "nonsense"}))),
    ]:
        with bots.refused(code):
            await done(attempt())
    with pytest.raises(bots.errors.Forbidden):
        await done(post.mod.remove())
    with pytest.raises(bots.errors.NotFound):
        await done(sub.traffic())


async def test_moderating_items(bots, site, club):
    mod, tools = club.mod, club.as_mod.mod
    first, second, third = [await done(club.as_user.submit(f"Post {n}", selftext="Words")) for n in range(3)]
    comment = await done(first.reply("Rude"))
    await done(comment.edit("Ruder"))
    await until_listed(tools.unmoderated, [third, second, first])
    await done(first.report("Dull"))
    await done(comment.report("Rude"))
    reported, post = await every(tools.reports())
    assert (reported.id, reported.num_reports, reported.user_reports) == (comment.id, 1, [["Rude", 1]])
    assert await ids((await done(mod.subreddit("mod"))).mod.modqueue(only="submissions")) == [first.id]
    assert (
        await ids(tools.modqueue(params={"before": first.fullname}))
        == await ids(tools.edited())
        == [comment.id]
    )

    await done(reported.mod.remove(spam=True, mod_note="Between us"))
    await done(post.mod.approve())
    await done(post.mod.ignore_reports())
    await done((await done(mod.submission(first.id))).report("Again"))
    assert await ids(tools.modqueue()) == [] and await ids(tools.unmoderated()) == [third.id, second.id]
    (removed,) = await every(tools.spam())
    assert (removed.id, removed.removed, removed.banned_by) == (comment.id, True, club.mod_name)
    assert await every(club.user.inbox.messages()) == []
    with bots.refused("NOT_SUPPORTED"):
        await done(removed.mod.remove(reason_id="1"))

    async def state():
        now = await done(mod.submission(first.id))
        return now.locked, now.over_18, now.spoiler, now.ignore_reports, now.approved_by

    for action in (post.mod.lock, post.mod.nsfw, post.mod.spoiler):
        await done(action())
    assert await state() == (True, True, True, True, club.mod_name)
    with bots.refused("THREAD_LOCKED"):
        await done(first.reply("Late"))
    notice = await done(post.reply("Behave"))
    await done(notice.mod.distinguish(sticky=True))
    await done(post.mod.suggested_sort(sort="new"))
    now = await done(mod.submission(first.id))
    assert (now.comments[0].distinguished, now.comments[0].stickied, now.suggested_sort) == (
        "moderator",
        True,
        "new",
    )
    for action in (post.mod.unlock, post.mod.sfw, post.mod.unspoiler, post.mod.unignore_reports):
        await done(action())
    assert await state() == (False, False, False, False, club.mod_name)

    with pytest.raises(bots.errors.NotFound):
        await done(club.as_mod.sticky())
    for each in (first, second, third):
        await done((await done(mod.submission(each.id))).mod.sticky())
    assert [(await done(club.as_mod.sticky(number=n))).id for n in (1, 2)] == [first.id, third.id]

    (line,) = await every(tools.log(action="removecomment", mod=club.mod_name))
    assert (line.mod, line.target_fullname, line.target_author) == (
        club.mod_name,
        comment.fullname,
        club.user_name,
    )
    log = await every((await done(mod.subreddit("mod"))).mod.log())
    assert [(each.action, each.details) for each in log[-3:]] == [
        ("approvelink", None),
        ("addremovalreason", "Between us"),
        ("removecomment", None),
    ]
    assert await ids(tools.log(limit=2, params={"before": line.id})) == [each.id for each in log[-3:-1]]


async def test_roles(bots, club):
    sub, name = club.as_mod, club.user_name
    await done(
        sub.banned.add(name, duration=3, ban_reason="Spam", note="Third time", ban_message="Take a break")
    )
    (banned,) = await every(sub.banned(redditor=name))
    assert (banned.name, banned.note, banned.days_left) == (name, "Spam: Third time", 3)
    assert await every(sub.banned(redditor=club.mod_name)) == []
    (told,) = await every(club.user.inbox.messages())
    assert told.body == "Take a break" and "Spam" not in told.subject
    with bots.refused("SUBREDDIT_NOTALLOWED"):
        await done(club.as_user.submit("Title", selftext=""))
    with bots.refused("USER_DOESNT_EXIST"):
        await done(sub.banned.add("nobody_at_all"))
    await done(sub.banned.remove(name))
    assert await every(sub.banned()) == []
    for role in (sub.muted, sub.contributor):
        await done(role.add(name))
        assert await every(role()) == [name]
        await done(role.remove(name))
        assert await every(role()) == []

    with bots.refused("NO_INVITE_FOUND"):
        await done(club.as_user.mod.accept_invite())
    with bots.refused("NOT_SUPPORTED"):
        await done(sub.moderator.add(name, permissions=["posts"]))
    await done(sub.moderator.invite(name))
    await done(club.as_user.mod.accept_invite())
    moderators = await every(club.as_user.moderator())
    assert [(each.name, each.mod_permissions) for each in moderators] == [
        (club.mod_name, ["all"]),
        (name, ["all"]),
    ]
    await done(sub.moderator.remove(name))
    assert await every(sub.moderator(redditor=name)) == []


async def test_flair(site, club):
    flair, name = club.as_mod.flair, club.user_name
    await done(flair.link_templates.add("News", css_class="news", text_editable=True))
    await done(flair.link_templates.add("Official", mod_only=True))
    await done(flair.templates.add("Regular"))
    news, official = await every(flair.link_templates)
    (regular,) = await every(flair.templates)
    assert (news["text_editable"], official["mod_only"], regular["text"]) == (True, True, "Regular")
    (offered,) = await every(club.as_user.flair.link_templates.user_selectable())
    assert offered["flair_template_id"] == news["id"]

    async def worn():
        now = await done(club.mod.submission(post.id))
        return now.link_flair_text, now.link_flair_css_class, now.link_flair_template_id

    await done(flair.set(name, text="Old hand", css_class="gold"))
    post = await done(club.as_user.submit("Title", selftext="", flair_id=news["id"]))
    site.settle()  # Screening gives a post its author's flair.
    assert await worn() == ("News", "news", news["id"])
    assert [each["flair_text"] for each in await every(post.flair.choices())] == ["News"]
    await done(post.flair.select(news["id"], text="Olds"))
    seen = await done(club.user.submission(post.id))
    assert (seen.link_flair_text, seen.author_flair_text, seen.author_flair_css_class) == (
        "Olds",
        "Old hand",
        "gold",
    )
    await done((await done(club.mod.submission(post.id))).mod.flair(text="Solved", css_class="green"))
    assert await worn() == ("Solved", "green", None)

    await done(flair.set(name, flair_template_id=regular["id"]))
    assert [(each["user"], each["flair_text"]) for each in await every(flair())] == [(name, "Regular")]
    await done(flair.delete(name))
    assert [each["flair_text"] for each in await every(flair(redditor=name))] == [None]
    await done(flair.templates.delete(regular["id"]))
    assert await every(flair.templates) == []


async def test_a_template_changes_in_place_and_takes_no_colour(bots, club):
    flair = club.as_mod.flair
    for templates in (flair.link_templates, flair.templates):
        await done(templates.add("Old", css_class="kept"))
        (template,) = await every(templates)
        await done(templates.update(template["id"], text="New"))
        assert await every(templates) == [template | {"text": "New"}]
    with bots.refused("INVALID_OPTION"):
        await done(flair.link_templates.update("unknown", text="New", fetch=False))
    for colour in ({"background_color": "#ff0000"}, {"text_color": "light"}):
        with bots.refused("NOT_SUPPORTED"):
            await done(flair.templates.add("Red", **colour))
    assert len(await every(flair.templates)) == 1


async def test_the_log_finds_an_action_behind_others(club):
    sub = club.as_mod
    post = await done(sub.submit("Title", selftext=""))
    await done(post.mod.flair(text="Solved"))
    await done(sub.flair.set(club.user_name, text="Hero"))
    await done(sub.flair.templates.add("Regular"))
    await done(post.mod.remove())
    for _ in range(11):
        await done((await done(post.reply("Rude"))).mod.remove())
    (line,) = await every(sub.mod.log(action="removelink", limit=1))
    assert line.target_fullname == post.fullname
    flairs = await every(sub.mod.log(action="editflair"))
    assert [each.action for each in flairs] == ["editflair"] * 3
    assert await ids(sub.mod.log(action="editflair", request_limit=2)) == [each.id for each in flairs]


async def test_settings_rules_and_automoderator(bots, site, club):
    sub = club.as_mod
    await done(sub.mod.update(title="Renamed", over_18=True, subreddit_type="restricted"))
    now = await done(sub.mod.settings())
    assert [now[key] for key in ("title", "over_18", "subreddit_type")] == ["Renamed", True, "restricted"]
    with bots.refused("NOT_SUPPORTED"):
        await done(sub.mod.update(allow_polls=True))
    rule = await done(sub.rules.mod.add(short_name="Be kind", kind="all", description="Always"))
    assert [(each.short_name, each.description) for each in (rule, *await every(club.as_user.rules))] == [
        ("Be kind", "Always")
    ] * 2

    rules = "title: forbidden\naction: filter\nmoderators_exempt: false\n"
    page = await bots.wiki_page(sub, AUTOMOD)
    await done(page.edit(content=rules, reason="First"))
    with bots.refused("INVALID_OPTION"):
        await done(page.edit(content="title: a\naction: remove\n---\naction: explode"))
    with bots.refused("INVALID_OPTION"):
        await done(page.edit(content="", previous="0"))
    saved = await loaded(bots.wiki_page(sub, AUTOMOD))
    assert (saved.content_md, saved.revision_by.name, saved.may_revise) == (rules, club.mod_name, True)
    assert [each.name for each in await every(sub.wiki)] == [AUTOMOD]
    post = await done(sub.submit("A forbidden word", selftext=""))
    await until_listed(sub.mod.modqueue, [post])

    with pytest.raises(bots.errors.Forbidden):
        assert (await loaded(bots.wiki_page(club.as_user, AUTOMOD))).content_md
    with pytest.raises(bots.errors.NotFound):
        assert (await loaded(bots.wiki_page(sub, "index"))).content_md
    with bots.refused("NOT_SUPPORTED"):
        await done(sub.wiki.create(name="index", content="Hello"))
