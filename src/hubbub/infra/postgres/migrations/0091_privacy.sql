-- Deleted accounts that are due a second pass, which catches any write that was under way during the first.
CREATE TABLE departures (
    account_id bigint PRIMARY KEY,
    left_at timestamptz NOT NULL DEFAULT now(),
    with_content boolean NOT NULL
);

-- Deleted items whose text is still stored.
CREATE TABLE deleted_items (
    post_id bigint,
    comment_id bigint,
    deleted_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (post_id, comment_id)
);
CREATE INDEX deleted_items_by_age ON deleted_items (deleted_at);

CREATE INDEX reports_by_account ON reports (account_id, post_id, comment_id);
CREATE INDEX join_requests_by_account ON join_requests (account_id, community_id);
CREATE INDEX mod_log_by_item ON mod_log (community_id, post_id) WHERE post_id IS NOT NULL;
CREATE INDEX notices_by_conversation ON notices (conversation_id) WHERE conversation_id IS NOT NULL;

INSERT INTO routes (topic, queue) VALUES
    ('account_departing', 'departures'),
    ('thing_changed', 'retention');
