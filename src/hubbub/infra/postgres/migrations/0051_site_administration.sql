CREATE INDEX accounts_by_state ON accounts (state, id);
CREATE INDEX accounts_by_invite ON accounts (((attrs ->> 'invite')::bigint), id) WHERE attrs ? 'invite';

-- Terms, privacy and contact. A page with no row shows its default text.
CREATE TABLE site_pages (
    name text PRIMARY KEY,
    body text NOT NULL,
    body_html text NOT NULL
);

CREATE TABLE invites (
    id bigint PRIMARY KEY,
    expires_at timestamptz NOT NULL,
    uses integer NOT NULL DEFAULT 0,
    max_uses integer NOT NULL,
    revoked boolean NOT NULL DEFAULT false,
    code text NOT NULL UNIQUE,
    note text NOT NULL
);

-- One action on many accounts. `total`, `finished` and `items` show its progress, and later its undoing's.
CREATE TABLE sweeps (
    id bigint PRIMARY KEY,
    total integer NOT NULL,
    finished integer NOT NULL DEFAULT 0,
    items integer NOT NULL DEFAULT 0,
    suspend boolean NOT NULL,
    remove_content boolean NOT NULL,
    void_votes boolean NOT NULL,
    state text NOT NULL DEFAULT 'running' CHECK (state IN ('running', 'done', 'undoing', 'undone')),
    selection text NOT NULL,
    reason text NOT NULL
);

-- `suspended_from` and `voided` record what this sweep changed, as against what it found so already.
CREATE TABLE sweep_accounts (
    sweep_id bigint,
    account_id bigint,
    last_post bigint NOT NULL DEFAULT 0,
    last_comment bigint NOT NULL DEFAULT 0,
    voided boolean NOT NULL DEFAULT false,
    stage text NOT NULL DEFAULT 'waiting' CHECK (stage IN ('waiting', 'clearing', 'finished')),
    suspended_from text,
    PRIMARY KEY (sweep_id, account_id)
);
CREATE INDEX sweep_accounts_by_stage ON sweep_accounts (sweep_id, stage, account_id);
CREATE INDEX sweep_accounts_by_account ON sweep_accounts (account_id);

-- The items that a sweep removed, each with the state that it had and the last revision screened.
CREATE TABLE sweep_items (
    sweep_id bigint,
    post_id bigint,
    comment_id bigint,
    screened integer NOT NULL,
    was text NOT NULL,
    PRIMARY KEY (sweep_id, post_id, comment_id)
);

CREATE TABLE takedown_requests (
    id bigint PRIMARY KEY,
    post_id bigint,
    comment_id bigint,
    closed_at timestamptz,
    state text NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'purged', 'closed')),
    link text NOT NULL,
    contact text NOT NULL,
    explanation text NOT NULL
);
CREATE INDEX takedown_requests_by_state ON takedown_requests ((state = 'open'), id);
CREATE INDEX takedown_requests_by_item ON takedown_requests (post_id, comment_id);

INSERT INTO routes (topic, queue) VALUES ('sweep_due', 'sweeps');
