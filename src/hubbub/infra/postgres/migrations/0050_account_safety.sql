-- Apart from accounts, whose rows every logged-in request reads.
CREATE TABLE account_emails (
    account_id bigint PRIMARY KEY,
    reset_asked_at timestamptz NOT NULL DEFAULT '-infinity',
    verified text,
    unverified text
);
CREATE INDEX account_emails_by_address ON account_emails (lower(verified));

CREATE TABLE second_factors (
    account_id bigint PRIMARY KEY,
    -- The time step of the last code accepted. No code from then or earlier works again.
    last_step bigint NOT NULL DEFAULT 0,
    confirmed boolean NOT NULL DEFAULT false,
    secret text NOT NULL,
    recovery_hashes bytea[] NOT NULL DEFAULT '{}'
);

CREATE INDEX tickets_by_account ON tickets (account_id, purpose);

INSERT INTO routes (topic, queue) VALUES ('mail_requested', 'mail');
