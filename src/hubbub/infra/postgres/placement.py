"""Where each table lives on Citus. Every table that a migration creates is named here, once."""


def _by(column: str, tables: str) -> dict[str, str]:
    return dict.fromkeys(tables.split(), column)


# Tables whose keys have the same type are colocated, so an account's rows share a node, and so do a post's.
SHARD_KEYS = {
    # By account.
    **_by("id", "accounts"),
    **_by(
        "account_id",
        """
        account_emails account_networks affinities custom_feeds filters follow_counts followers following
        fresh_items idempotency_keys karma notices reply_mutes roles saves second_factors sessions spam_prints
        subscriptions user_flair votes
        """,
    ),
    # By post.
    **_by("id", "posts search_posts"),
    **_by("post_id", "comments deleted_items fanouts item_votes reports search_comments"),
    # By community.
    **_by(
        "community_id",
        """
        automod_configs conversation_messages conversations flair_templates join_requests mod_log reviews
        screening_backlog
        """,
    ),
    # By a key of their own.
    **_by("id", "announced_items comment_posts media"),
    **_by("name", "account_names import_authors"),
    **_by("source_post", "import_items"),
}

# Copied to every node, because statements on the shards consult them row by row.
EVERYWHERE = frozenset({"voter_flags"})

# Small or short-lived, and left as ordinary tables.
ON_COORDINATOR = frozenset(
    [
        "apps",
        "celebrities",
        "communities",
        "community_names",
        "counters",
        "dead_letters",
        "departures",
        "id_generators",
        "import_serial",
        "inbox_epoch",
        "inbox_watch",
        "invites",
        "jobs",
        "media_quotas",
        "media_usage",
        "outbox",
        "processes",
        "recounts",
        "request_totals",
        "routes",
        "search_communities",
        "site",
        "site_pages",
        "sweep_accounts",
        "sweep_items",
        "sweeps",
        "takedown_requests",
        "tickets",
        "traffic",
        "workers",
    ]
)
