CREATE TABLE media (
    id bigint PRIMARY KEY,
    owner_id bigint NOT NULL,
    used_by bigint,  -- A post, an account or a community, as `purpose` says.
    expires_at timestamptz,  -- Null while it is in use.
    bytes bigint NOT NULL,  -- As announced until it is ready, and then as stored, all sizes together.
    width integer NOT NULL DEFAULT 0,
    height integer NOT NULL DEFAULT 0,
    charged boolean NOT NULL DEFAULT false,  -- Whether `media_usage` counts its bytes.
    state text NOT NULL CHECK (state IN ('awaited', 'receiving', 'ready', 'discarded')),
    purpose text CHECK (purpose IN ('post', 'avatar', 'icon')),
    content_type text NOT NULL DEFAULT '',
    secret text NOT NULL
);
CREATE INDEX media_by_owner ON media (owner_id, expires_at);
CREATE INDEX media_by_user ON media (used_by) WHERE used_by IS NOT NULL;
CREATE INDEX media_by_expiry ON media (expires_at) WHERE expires_at IS NOT NULL;

-- Owner 0 is the whole site.
CREATE TABLE media_usage (
    owner_id bigint PRIMARY KEY,
    bytes bigint NOT NULL
);

-- Empty until an admin changes the defaults.
CREATE TABLE media_quotas (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    account_bytes bigint NOT NULL,
    site_bytes bigint NOT NULL
);

INSERT INTO routes (topic, queue) VALUES ('thing_changed', 'media');
