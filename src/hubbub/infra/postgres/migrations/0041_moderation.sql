-- What moderation knows of an item. Most items never get a row.
CREATE TABLE reviews (
    community_id bigint,
    post_id bigint,
    comment_id bigint,
    item_id bigint GENERATED ALWAYS AS (CASE comment_id WHEN 0 THEN post_id ELSE comment_id END) STORED,
    -- Those that no moderator has dealt with.
    reports integer NOT NULL DEFAULT 0,
    -- The last revision that a moderator approved.
    approved integer NOT NULL DEFAULT 0,
    is_queued boolean NOT NULL DEFAULT false,
    held_for text NOT NULL DEFAULT '',
    -- Hashes of the rules that speak once per item and have done so.
    acted text[] NOT NULL DEFAULT '{}',
    PRIMARY KEY (community_id, post_id, comment_id)
);
CREATE INDEX reviews_queue ON reviews (community_id, (-reports), item_id) WHERE is_queued;
CREATE INDEX reviews_site_queue ON reviews ((-reports), item_id) WHERE is_queued;

CREATE TABLE reports (
    post_id bigint,
    comment_id bigint,
    account_id bigint,
    created_at timestamptz NOT NULL DEFAULT now(),
    is_open boolean NOT NULL DEFAULT true,
    reason text NOT NULL,
    PRIMARY KEY (post_id, comment_id, account_id)
);
CREATE INDEX reports_open ON reports (post_id, comment_id) WHERE is_open;

CREATE TABLE join_requests (
    community_id bigint,
    account_id bigint,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    message text NOT NULL,
    PRIMARY KEY (community_id, account_id)
);
CREATE INDEX join_requests_by_age ON join_requests (community_id, created_at);

CREATE TABLE automod_configs (
    community_id bigint,
    author_id bigint NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    version integer,
    yaml text NOT NULL,
    PRIMARY KEY (community_id, version)
);

-- Items whose community's rules need more time than the screening queue gives any one community.
CREATE TABLE screening_backlog (
    community_id bigint,
    post_id bigint,
    comment_id bigint,
    id bigint GENERATED ALWAYS AS IDENTITY,
    PRIMARY KEY (community_id, id)
);

-- Where new accounts have lately put each long text and each link.
CREATE TABLE spam_prints (
    account_id bigint,
    print bigint,
    community_id bigint,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (account_id, print, community_id)
);
CREATE INDEX ON spam_prints (created_at);

CREATE INDEX mod_log_by_action ON mod_log (community_id, action, id);
CREATE INDEX mod_log_by_moderator ON mod_log (community_id, moderator_id, id);
CREATE INDEX mod_log_by_account ON mod_log (community_id, account_id, id);

INSERT INTO routes (topic, queue) VALUES
    ('thing_reported', 'screening'),
    ('screening_put_off', 'automod'),
    ('thing_changed', 'reviews'),
    ('community_relisted', 'relisting');
