-- Every follow is kept twice, once under each account. A pending one awaits a private account's approval.
CREATE TABLE following (
    account_id bigint,
    other_id bigint,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    pending boolean NOT NULL DEFAULT false,
    PRIMARY KEY (account_id, other_id)
);
CREATE INDEX following_by_time ON following (account_id, pending, created_at, other_id);

CREATE TABLE followers (
    account_id bigint,
    other_id bigint,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    pending boolean NOT NULL DEFAULT false,
    PRIMARY KEY (account_id, other_id)
);
CREATE INDEX followers_by_time ON followers (account_id, pending, created_at, other_id);

CREATE TABLE follow_counts (
    account_id bigint PRIMARY KEY,
    followers integer NOT NULL DEFAULT 0,
    following integer NOT NULL DEFAULT 0,
    -- Raised whenever the set that the account follows changes, which outdates its feed's inbox.
    version integer NOT NULL DEFAULT 0
) WITH (fillfactor = 80);
CREATE INDEX follow_counts_by_followers ON follow_counts (followers, account_id);
