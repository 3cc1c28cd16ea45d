"""Adds to the large site the inputs that are hardest to serve quickly."""

from bench.sites import say
from bench.sweep.scene import Scene
from hubbub.features.accounts import follows
from hubbub.features.accounts.store import touch
from hubbub.features.demo.large import LARGEST_COMMUNITY
from hubbub.features.notices import store as notices
from hubbub.features.notices.models import Notice

COMMUNITIES, FOLLOWED, VOTES = 1_000, 5_000, 100_000
SAVED, HIDDEN, NOTICES = 5_000, 900, 1_000
QUEUE, LOG, BANNED = 20_000, 20_000, 2_000
COPIES = 20  # Of the big thread's 50,000 comments, in one thread.

_HOME = f"(SELECT community_id FROM community_names WHERE name = '{LARGEST_COMMUNITY}')"
# $1 is the account. `hashint8` puts rows in an order that has nothing to do with their age or popularity.
_FOR_THE_ACCOUNT = (
    f"""
    WITH joined AS (
        INSERT INTO subscriptions (account_id, community_id)
        SELECT $1, id FROM communities ORDER BY members DESC LIMIT {COMMUNITIES} ON CONFLICT DO NOTHING
        RETURNING community_id
    )
    UPDATE communities SET members = members + 1 WHERE id IN (SELECT * FROM joined)
    """,
    f"""
    WITH cast_ AS (
        INSERT INTO votes (account_id, post_id, comment_id, direction)
        SELECT $1, *, 1 FROM (
            (SELECT id, 0 FROM posts WHERE author_id <> $1 ORDER BY hashint8(id) LIMIT {VOTES // 2}) UNION ALL
            (SELECT post_id, id FROM comments WHERE author_id <> $1 ORDER BY hashint8(id) LIMIT {VOTES // 2})
        ) AS chosen ON CONFLICT DO NOTHING RETURNING post_id, comment_id
    ), counted AS (
        INSERT INTO item_votes (post_id, comment_id, account_id, direction, earns_karma)
        SELECT *, $1, 1, false FROM cast_
    ), on_posts AS (
        UPDATE posts SET ups = ups + 1 FROM cast_ WHERE (id, 0) = (post_id, comment_id)
    )
    UPDATE comments c SET ups = ups + 1 FROM cast_ v WHERE (c.post_id, c.id) = (v.post_id, v.comment_id)
    """,
    f"""
    INSERT INTO saves (account_id, post_id, comment_id)
    SELECT $1, id, 0 FROM posts ORDER BY hashint8(id) LIMIT {SAVED}
    """,
    f"""
    INSERT INTO filters (account_id, kind, target_id)
    SELECT $1, 'post', id FROM posts WHERE num_comments < 100 ORDER BY hashint8(-id) LIMIT {HIDDEN}
    """,
    f"""
    INSERT INTO roles (account_id, community_id, role, created_at)
    VALUES ($1, {_HOME}, 'moderator', now() - interval '1 year')
    """,
    f"""
    INSERT INTO mod_log (community_id, moderator_id, post_id, comment_id, account_id, action, reason)
    SELECT community_id, $1, post_id, id, author_id, 'approve', '' FROM comments WHERE community_id = {_HOME}
    ORDER BY hashint8(-id) LIMIT {LOG}
    """,
    f"""
    WITH reported AS (
        INSERT INTO reviews (community_id, post_id, comment_id, reports, is_queued)
        SELECT community_id, post_id, id, 1, true FROM comments WHERE community_id = {_HOME}
        ORDER BY hashint8(id) LIMIT {QUEUE} RETURNING post_id, comment_id
    )
    INSERT INTO reports (post_id, comment_id, account_id, reason) SELECT *, $1, 'Spam' FROM reported
    """,
)
_OTHERS = (
    f"""
    WITH made AS (
        INSERT INTO accounts (id, name, created_at)
        SELECT n, 'banned_' || n, now() FROM generate_series(1, {BANNED}) AS n RETURNING id, name
    ), named AS (INSERT INTO account_names (account_id, name) SELECT * FROM made)
    INSERT INTO roles (account_id, community_id, role) SELECT id, {_HOME}, 'banned' FROM made
    """,
    f"""
    UPDATE posts SET attrs = attrs || '{{"flair": {{"text": "Topic"}}}}'
    WHERE community_id = {_HOME} AND hashint8(id) % 4 = 0
    """,
)
# Each copy's ids are a millisecond later than the one before. Scores are carried as an import's are.
_SHIFT = "(copy::bigint << 22)"
_LONG_THREAD = f"""
    WITH post AS (
        INSERT INTO posts (id, community_id, author_id, created_at, kind, title, body, body_html, screened, num_comments)
        SELECT id - 1, community_id, author_id, created_at, kind, title, body, body_html, 1, num_comments * {COPIES}
        FROM posts WHERE id = $1
    ), copied AS (
        INSERT INTO comments (
            post_id, id, parent_id, community_id, author_id, created_at, depth, base_score, ups, downs, screened,
            body, body_html
        )
        SELECT post_id - 1, id + {_SHIFT}, parent_id + {_SHIFT}, community_id, author_id, created_at, depth,
            ups - downs, greatest(ups - downs, 0), greatest(downs - ups, 0), 1, body, body_html
        FROM (SELECT * FROM comments WHERE post_id = $1 ORDER BY id) AS original, generate_series(1, {COPIES}) AS copy
        RETURNING id, post_id
    )
    INSERT INTO comment_posts (id, post_id) SELECT * FROM copied
"""


def add(scene: Scene) -> None:
    """One account gets every burden at once. It does nothing on a site that has had it."""
    site, star = scene.site, scene.star
    if site.value("SELECT EXISTS (SELECT FROM account_names WHERE name = 'banned_1')"):
        return
    say("Adding the awkward inputs.")
    for statement in _FOR_THE_ACCOUNT:
        site.sql(statement, star.id)
    others = site.sql(
        f"SELECT id FROM accounts WHERE name LIKE 'sample%' ORDER BY hashint8(id) LIMIT {FOLLOWED}"
    )
    # Those that the generator gave it make way, as 5,000 is also the most that an account may follow.
    before = site.sql("SELECT account_id, other_id FROM following WHERE account_id = $1", star.id)
    scene.write(follows.remove_many, list(map(tuple, before)))
    scene.write(follows.add_many, [(star.id, id_) for (id_,) in others])
    replies = site.sql(
        f"SELECT post_id, id, author_id, community_id FROM comments WHERE author_id <> $1 LIMIT {NOTICES}",
        star.id,
    )
    scene.write(notices.send, [Notice(star.id, "mention", "", "", *reply) for reply in replies])
    scene.write(touch, star.id)
    site.sql(_LONG_THREAD, site.value("SELECT id FROM posts ORDER BY num_comments DESC LIMIT 1"))
    for statement in _OTHERS:
        site.sql(statement)
    site.sql("VACUUM (ANALYZE) comments, comment_posts, reviews, reports, mod_log, roles, saves, filters")
