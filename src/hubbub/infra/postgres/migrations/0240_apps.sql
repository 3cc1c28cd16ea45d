CREATE TABLE apps (
    id bigint PRIMARY KEY,
    owner_id bigint NOT NULL,
    secret_hash bytea NOT NULL,
    name text NOT NULL,
    type text NOT NULL,
    redirect_uri text
);
CREATE INDEX apps_by_owner ON apps (owner_id);

-- All that an app holds is a session, so whatever ends an account's sessions ends that too.
ALTER TABLE sessions ADD app_id bigint, ADD expires_at timestamptz;
CREATE INDEX sessions_by_app ON sessions (app_id) WHERE app_id IS NOT NULL;
CREATE INDEX sessions_by_expiry ON sessions (expires_at) WHERE expires_at IS NOT NULL;
