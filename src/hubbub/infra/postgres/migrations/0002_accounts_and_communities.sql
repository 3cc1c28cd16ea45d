CREATE TABLE accounts (
    id bigint PRIMARY KEY,
    created_at timestamptz NOT NULL,
    -- Until then the account's requests pass by every cache, so that it sees what it just changed.
    uncached_until timestamptz NOT NULL DEFAULT '-infinity',
    -- Raised whenever anything in its Viewer changes.
    version integer NOT NULL DEFAULT 0,
    unread integer NOT NULL DEFAULT 0,
    is_admin boolean NOT NULL DEFAULT false,
    name text NOT NULL,
    state text NOT NULL DEFAULT 'active'
        CHECK (state IN ('active', 'pending', 'suspended', 'imported', 'deleted')),
    password_hash text,
    attrs jsonb NOT NULL DEFAULT '{}'
) WITH (fillfactor = 90);
CREATE INDEX accounts_admins ON accounts (id) WHERE is_admin;

-- Lower-cased. A name stays taken after its account is deleted.
CREATE TABLE account_names (
    name text COLLATE "C" PRIMARY KEY,
    account_id bigint NOT NULL
);

-- Apart from accounts, whose rows every logged-in request reads, because these change with every vote.
CREATE TABLE karma (
    account_id bigint PRIMARY KEY,
    posts bigint NOT NULL DEFAULT 0,
    comments bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

CREATE TABLE sessions (
    account_id bigint,
    created_at timestamptz NOT NULL DEFAULT now(),
    token_hash bytea,
    attrs jsonb NOT NULL DEFAULT '{}',
    PRIMARY KEY (account_id, token_hash)
);

-- Single-use links, such as the one that creates the first admin.
CREATE TABLE tickets (
    token_hash bytea PRIMARY KEY,
    purpose text NOT NULL,
    account_id bigint,
    expires_at timestamptz NOT NULL
);

CREATE TABLE communities (
    id bigint PRIMARY KEY,
    created_at timestamptz NOT NULL,
    members integer NOT NULL DEFAULT 0,
    name text NOT NULL,
    type text NOT NULL CHECK (type IN ('public', 'restricted', 'private')),
    attrs jsonb NOT NULL DEFAULT '{}'
);
CREATE INDEX communities_by_size ON communities (members, id);
CREATE INDEX communities_private ON communities (id) WHERE type = 'private';

CREATE TABLE community_names (
    name text COLLATE "C" PRIMARY KEY,
    community_id bigint NOT NULL
);

CREATE TABLE subscriptions (
    account_id bigint,
    community_id bigint,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (account_id, community_id)
);

-- A profile counts as a community whose id is its account's.
CREATE TABLE roles (
    account_id bigint,
    community_id bigint,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    expires_at timestamptz,
    role text CHECK (role IN ('moderator', 'approved', 'banned')),
    attrs jsonb NOT NULL DEFAULT '{}',
    PRIMARY KEY (account_id, community_id, role)
);
CREATE INDEX roles_by_community ON roles (community_id, role, created_at);

-- What an account asked not to see.
CREATE TABLE filters (
    account_id bigint,
    target_id bigint,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    kind text CHECK (kind IN ('account', 'community', 'post')),
    PRIMARY KEY (account_id, kind, target_id)
);

CREATE TABLE mod_log (
    community_id bigint,
    id bigint GENERATED ALWAYS AS IDENTITY,
    created_at timestamptz NOT NULL DEFAULT now(),
    moderator_id bigint,
    post_id bigint,
    comment_id bigint,
    account_id bigint,
    action text NOT NULL,
    reason text NOT NULL,
    PRIMARY KEY (community_id, id)
);
