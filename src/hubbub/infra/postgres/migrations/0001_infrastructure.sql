-- The one row that describes this site.
CREATE TABLE site (
    single boolean PRIMARY KEY DEFAULT true CHECK (single),
    cache_key text NOT NULL DEFAULT left(gen_random_uuid()::text, 8),
    secret bytea NOT NULL DEFAULT sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())),
    attrs jsonb NOT NULL DEFAULT '{}'
);
INSERT INTO site DEFAULT VALUES;

-- Numbers from 512 up are reserved for backdated ids.
CREATE TABLE id_generators (
    number smallint PRIMARY KEY,
    leased_until bigint NOT NULL DEFAULT 0
);
INSERT INTO id_generators (number) SELECT generate_series(0, 511);

-- Which consumers' queues receive each topic.
CREATE TABLE routes (
    topic text,
    queue text,
    PRIMARY KEY (topic, queue)
);

CREATE TABLE outbox (
    id bigint GENERATED ALWAYS AS IDENTITY,
    due_at timestamptz NOT NULL DEFAULT now(),
    part smallint NOT NULL,
    size smallint NOT NULL,
    attempts smallint NOT NULL DEFAULT 0,
    queue text COLLATE "C" NOT NULL,
    topic text NOT NULL,
    events bigint[] STORAGE EXTERNAL NOT NULL,
    PRIMARY KEY (queue, id, part)
) WITH (
    toast_tuple_target = 8160,
    autovacuum_vacuum_scale_factor = 0,
    autovacuum_vacuum_threshold = 5000,
    autovacuum_vacuum_cost_delay = 0,
    -- Giving pages back takes a lock that would stall every writer.
    vacuum_truncate = false
);

CREATE TABLE dead_letters (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    parked_at timestamptz NOT NULL DEFAULT now(),
    queue text NOT NULL,
    topic text NOT NULL,
    event bigint[] NOT NULL,
    error text NOT NULL
);

CREATE TABLE jobs (
    name text PRIMARY KEY,
    started_at timestamptz NOT NULL,
    finished_at timestamptz,
    error text
);

CREATE TABLE idempotency_keys (
    account_id bigint,
    created_id bigint NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    key text COLLATE "C",
    digest bytea NOT NULL,
    PRIMARY KEY (account_id, key)
);
CREATE INDEX ON idempotency_keys (created_at);
