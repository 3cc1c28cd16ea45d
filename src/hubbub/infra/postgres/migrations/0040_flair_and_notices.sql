CREATE TABLE flair_templates (
    community_id bigint,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    moderators_only boolean NOT NULL,
    editable boolean NOT NULL,
    kind text CHECK (kind IN ('post', 'user')),
    id text COLLATE "C",
    text text NOT NULL,
    css_class text NOT NULL,
    PRIMARY KEY (community_id, kind, id)
);

CREATE TABLE user_flair (
    account_id bigint,
    community_id bigint,
    text text NOT NULL,
    css_class text NOT NULL,
    template_id text,
    PRIMARY KEY (account_id, community_id)
);

CREATE INDEX posts_by_flair ON posts (community_id, lower(attrs -> 'flair' ->> 'text'), id)
    WHERE attrs -> 'flair' ->> 'text' IS NOT NULL;

CREATE TABLE notices (
    account_id bigint,
    id bigint GENERATED ALWAYS AS IDENTITY,
    created_at timestamptz NOT NULL DEFAULT now(),
    post_id bigint NOT NULL,
    comment_id bigint NOT NULL,
    actor_id bigint,
    community_id bigint,
    conversation_id bigint,
    is_read boolean NOT NULL DEFAULT false,
    kind text NOT NULL,
    key text COLLATE "C",
    subject text NOT NULL,
    text text NOT NULL,
    PRIMARY KEY (account_id, id),
    UNIQUE (account_id, key)
);
CREATE INDEX notices_unread ON notices (account_id, id) WHERE NOT is_read;
CREATE INDEX notices_by_item ON notices (post_id, comment_id) WHERE post_id <> 0;

-- Between a community's moderators and one member, or among the moderators alone.
CREATE TABLE conversations (
    community_id bigint,
    id bigint,
    member_id bigint,
    post_id bigint NOT NULL,
    comment_id bigint NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    is_open boolean NOT NULL DEFAULT true,
    subject text NOT NULL,
    PRIMARY KEY (community_id, id)
);
CREATE INDEX conversations_by_activity ON conversations (community_id, is_open, updated_at, id);
CREATE INDEX conversations_by_member ON conversations (member_id, updated_at, id) WHERE member_id IS NOT NULL;
CREATE INDEX conversations_by_item ON conversations (post_id, comment_id) WHERE post_id <> 0;

CREATE TABLE conversation_messages (
    community_id bigint,
    conversation_id bigint,
    id bigint,
    author_id bigint,
    from_moderators boolean NOT NULL,
    body text NOT NULL,
    body_html text NOT NULL,
    PRIMARY KEY (community_id, conversation_id, id)
);
CREATE INDEX conversation_messages_by_author ON conversation_messages (author_id);
