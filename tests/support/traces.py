"""Searches all that a site stores for a piece of text."""

_TEXTUAL = """
    SELECT table_name, column_name FROM information_schema.columns
    WHERE table_schema = 'public' AND data_type IN ('text', 'jsonb', 'ARRAY', 'tsvector', 'character varying')
"""


def traces_of(site, text):
    """The columns, Valkey keys and stored files that hold `text`, in any letter case."""
    text = text.lower()
    searches = " UNION ALL ".join(
        f"""SELECT '{table}.{column}' WHERE EXISTS (
            SELECT 1 FROM "{table}" WHERE strpos(lower("{column}"::text), $1) > 0
        )"""
        for table, column in site.sql(_TEXTUAL)
    )
    found = {place for (place,) in site.sql(searches, text)}
    site.valkey("CONFIG", "SET", "rdbcompression", "no")
    for key in site.valkey("KEYS", "*"):
        if text.encode() in (key + (site.valkey("DUMP", key) or b"")).lower():
            found.add(f"valkey {key!r}")
    files = (path for path in (site.data / "media").rglob("*") if path.is_file())
    return found | {str(path) for path in files if text.encode() in path.read_bytes().lower()}
