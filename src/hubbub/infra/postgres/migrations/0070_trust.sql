-- `ruling` is an admin's word on this one vote, which outranks the voter's flags.
ALTER TABLE item_votes ADD cast_at timestamptz NOT NULL DEFAULT now(), ADD ruling boolean;

-- An account's votes cast between `since` and `until` count for nothing: always when an admin raised the
-- flag, and when the vote checks did, while they are on.
CREATE TABLE voter_flags (
    account_id bigint,
    by_admin boolean,
    since timestamptz NOT NULL,
    until timestamptz NOT NULL,
    -- An admin cleared the account, and the checks leave it alone until then.
    trusted_until timestamptz NOT NULL DEFAULT '-infinity',
    signals text[] NOT NULL DEFAULT '{}',
    PRIMARY KEY (account_id, by_admin)
);
CREATE INDEX voter_flags_by_end ON voter_flags (until);

-- Keyed hashes of the networks that accounts signed up from. They expire.
CREATE TABLE account_networks (
    account_id bigint,
    network bigint,
    seen_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (account_id, network)
);
CREATE INDEX account_networks_by_network ON account_networks (network);

INSERT INTO routes (topic, queue) VALUES
    ('votes_counted', 'vote_checks'),
    ('voter_judged', 'verdicts'),
    ('vote_reviewed', 'counter');
