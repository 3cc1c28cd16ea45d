-- Recent items whose replies and mentions have been sent, so that no edit or replay sends them again.
CREATE TABLE announced_items (
    id bigint PRIMARY KEY
);

CREATE TABLE reply_mutes (
    account_id bigint,
    post_id bigint,
    PRIMARY KEY (account_id, post_id)
);

-- What the worker had seen when it last looked for changes that raise or hide a notice.
CREATE TABLE inbox_watch (
    single boolean PRIMARY KEY DEFAULT true CHECK (single),
    looked_at timestamptz NOT NULL DEFAULT now(),
    -- Private communities, and closed ones negated.
    shut bigint[] NOT NULL DEFAULT '{}'
);
INSERT INTO inbox_watch DEFAULT VALUES;

CREATE INDEX accounts_by_touch ON accounts (uncached_until) WHERE uncached_until > '-infinity';
CREATE INDEX communities_shut ON communities (id) WHERE type = 'private' OR attrs @> '{"closed": true}';
CREATE INDEX join_requests_by_time ON join_requests (created_at);

CREATE INDEX notices_by_age ON notices (created_at);
CREATE INDEX notices_by_actor ON notices (actor_id, kind) WHERE actor_id IS NOT NULL;
CREATE INDEX notices_unread_by_community ON notices (community_id) WHERE NOT is_read;
CREATE INDEX notices_unread_join_requests ON notices (account_id) WHERE NOT is_read AND kind = 'join_request';

INSERT INTO routes (topic, queue) VALUES
    ('thing_changed', 'inbox'),
    ('account_followed', 'inbox'),
    ('follow_requested', 'inbox'),
    ('follow_approved', 'inbox');
