-- What imports remember. Rows here outlive what they point to: that is how an erasure is honoured.

-- An archive's author, lower-cased, and the account that holds their history.
CREATE TABLE import_authors (
    name text COLLATE "C" PRIMARY KEY,
    account_id bigint NOT NULL
);

-- An archive's item, by Reddit's ids. `source_comment` is empty, and `comment_id` 0, for the post itself.
--   rank     of the best copy seen so far
--   written  the state that an import last gave the row, so any other state was set on this site;
--            or 'awaited' for a placeholder, or 'erased' for what no import may touch again
CREATE TABLE import_items (
    post_id bigint NOT NULL,
    comment_id bigint NOT NULL,
    rank bigint NOT NULL,
    source_post text COLLATE "C",
    source_comment text COLLATE "C",
    written text NOT NULL CHECK (written IN ('visible', 'removed', 'deleted', 'awaited', 'erased')),
    PRIMARY KEY (source_post, source_comment)
);

-- Numbers the ids that imports make. Each batch locks the row, so imports that run at once take turns.
CREATE TABLE import_serial (
    single boolean PRIMARY KEY DEFAULT true CHECK (single),
    last bigint NOT NULL DEFAULT 0
);
INSERT INTO import_serial DEFAULT VALUES;
