"""Pieces of SQL that take some care to write for both PostgreSQL and Citus."""


def head(query: str, order: str, limit: str) -> str:
    """The first rows of a query, to follow LATERAL.

    On Citus the limit holds for each shard, so the caller sorts and limits again unless one shard has all the
    rows. Citus refuses a bare LIMIT here; the second ORDER BY, which sorts nothing, keeps it one level down.
    """
    return f"(SELECT * FROM ({query} ORDER BY {order} LIMIT {limit}) AS head ORDER BY 0 + 0)"
