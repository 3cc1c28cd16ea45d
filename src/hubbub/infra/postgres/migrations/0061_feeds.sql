-- Authors whose posts are merged in on read: for good while they are celebrities, and afterwards until
-- every inbox that lacks their posts has expired.
CREATE TABLE celebrities (
    account_id bigint PRIMARY KEY,
    pulled_until timestamptz NOT NULL
);

-- Recent posts that have been sent to followers, so that an edit does not send them again.
CREATE TABLE fanouts (
    post_id bigint PRIMARY KEY
);

-- Raised when old posts of followed authors arrive in bulk, which outdates every inbox at a stroke.
CREATE TABLE inbox_epoch (
    single boolean PRIMARY KEY DEFAULT true CHECK (single),
    epoch integer NOT NULL DEFAULT 0
);
INSERT INTO inbox_epoch DEFAULT VALUES;

-- What an account reads. Times are Unix seconds, and the tallies are as of `updated_at`.
CREATE TABLE affinities (
    account_id bigint PRIMARY KEY,
    updated_at float8 NOT NULL,
    reset_at float8 NOT NULL DEFAULT 0,
    version integer NOT NULL DEFAULT 1,
    -- A community's id, or an author's negated.
    targets bigint[] NOT NULL DEFAULT '{}',
    tallies real[] NOT NULL DEFAULT '{}',
    seen bigint[] NOT NULL DEFAULT '{}'
) WITH (fillfactor = 70, toast_tuple_target = 8000);

CREATE TABLE custom_feeds (
    account_id bigint,
    name text COLLATE "C",
    community_ids bigint[] NOT NULL,
    PRIMARY KEY (account_id, name)
);

INSERT INTO routes (topic, queue) VALUES
    ('thing_changed', 'fanout'),
    ('account_forgotten', 'fanout'),
    ('fanout_continued', 'wide_fanout'),
    ('votes_counted', 'affinity'),
    ('thing_written', 'affinity'),
    ('account_forgotten', 'affinity');
