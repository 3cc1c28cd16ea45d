-- Columns that posts and comments share:
--   ups, downs   the imported base_score plus the counted votes
--   version      raised by every update, so that derived state can tell newer from older
--   revision     raised by every edit; `screened` is the last one that passed screening
--   draft        an edit that has not passed yet; `body` is what others see
--   listed       whether it belongs in other people's lists
-- No index holds a column that a vote or screening changes, so those updates touch no index.
CREATE TABLE posts (
    id bigint PRIMARY KEY,
    community_id bigint NOT NULL,
    author_id bigint,
    created_at timestamptz NOT NULL,
    edited_at timestamptz,
    ups integer NOT NULL DEFAULT 0,
    downs integer NOT NULL DEFAULT 0,
    base_score integer NOT NULL DEFAULT 0,
    version integer NOT NULL DEFAULT 1,
    revision integer NOT NULL DEFAULT 1,
    screened integer NOT NULL DEFAULT 0,
    num_comments integer NOT NULL DEFAULT 0,
    views integer NOT NULL DEFAULT 0,
    listed boolean GENERATED ALWAYS AS (state = 'visible' AND screened > 0) STORED,
    state text NOT NULL DEFAULT 'visible' CHECK (state IN ('visible', 'held', 'removed', 'deleted')),
    kind text NOT NULL CHECK (kind IN ('text', 'link', 'image', 'video')),
    domain text COLLATE "C",
    title text NOT NULL,
    url text,
    body text NOT NULL,
    body_html text NOT NULL,
    draft text,
    draft_html text,
    attrs jsonb NOT NULL DEFAULT '{}'
) WITH (fillfactor = 85);
CREATE INDEX posts_by_community ON posts (community_id, id);
CREATE INDEX posts_by_author ON posts (author_id, id);
CREATE INDEX posts_by_domain ON posts (domain, id) WHERE domain IS NOT NULL;
CREATE INDEX posts_by_url ON posts (community_id, md5(url)) WHERE url IS NOT NULL;

CREATE TABLE comments (
    post_id bigint,
    id bigint,
    parent_id bigint,
    community_id bigint NOT NULL,
    author_id bigint,
    created_at timestamptz NOT NULL,
    edited_at timestamptz,
    depth integer NOT NULL,
    ups integer NOT NULL DEFAULT 0,
    downs integer NOT NULL DEFAULT 0,
    base_score integer NOT NULL DEFAULT 0,
    version integer NOT NULL DEFAULT 1,
    revision integer NOT NULL DEFAULT 1,
    screened integer NOT NULL DEFAULT 0,
    listed boolean GENERATED ALWAYS AS (state = 'visible' AND screened > 0) STORED,
    state text NOT NULL DEFAULT 'visible' CHECK (state IN ('visible', 'held', 'removed', 'deleted')),
    body text NOT NULL,
    body_html text NOT NULL,
    draft text,
    draft_html text,
    attrs jsonb NOT NULL DEFAULT '{}',
    PRIMARY KEY (post_id, id)
) WITH (fillfactor = 85);
CREATE INDEX comments_by_author ON comments (author_id, id);
CREATE INDEX comments_by_community ON comments (community_id, id);

-- Finds a comment's post, and so its shard, from its id alone.
CREATE TABLE comment_posts (
    id bigint PRIMARY KEY,
    post_id bigint NOT NULL
);

-- From here on, (post_id, comment_id) names a thing; comment_id is 0 for the post itself.

-- New items, shown to their author from here until every shared copy has them.
CREATE TABLE fresh_items (
    account_id bigint,
    post_id bigint,
    comment_id bigint,
    expires_at timestamptz NOT NULL DEFAULT 'infinity',
    awaits smallint NOT NULL,
    PRIMARY KEY (account_id, post_id, comment_id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, vacuum_truncate = false);

CREATE TABLE saves (
    account_id bigint,
    post_id bigint,
    comment_id bigint,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (account_id, post_id, comment_id)
);
CREATE INDEX saves_by_time ON saves (account_id, created_at);

CREATE TABLE votes (
    account_id bigint,
    post_id bigint,
    comment_id bigint,
    version integer NOT NULL DEFAULT 1,
    direction smallint NOT NULL CHECK (direction BETWEEN -1 AND 1),
    PRIMARY KEY (account_id, post_id, comment_id)
) WITH (fillfactor = 90);

-- The counter's copy of the votes, by item. Totals are the sum of the rows that count.
CREATE TABLE item_votes (
    post_id bigint,
    comment_id bigint,
    account_id bigint,
    version integer NOT NULL DEFAULT 1,
    verdict_version integer NOT NULL DEFAULT 0,
    direction smallint NOT NULL,
    counts boolean NOT NULL DEFAULT true,
    earns_karma boolean NOT NULL,
    PRIMARY KEY (post_id, comment_id, account_id)
) WITH (fillfactor = 90);

INSERT INTO routes (topic, queue) VALUES
    ('thing_written', 'screening'),
    ('vote_cast', 'counter'),
    ('thing_changed', 'listings'),
    ('thing_scored', 'listings'),
    ('thing_changed', 'threads'),
    ('thing_scored', 'threads'),
    ('thread_replaced', 'threads');
