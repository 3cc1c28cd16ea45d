-- Every request so far. `bucket` is an index into the latency bounds.
CREATE TABLE request_totals (
    requests bigint NOT NULL,
    seconds float8 NOT NULL,
    status smallint,
    bucket smallint,
    method text,
    route text,
    PRIMARY KEY (method, route, status, bucket)
) WITH (fillfactor = 50);

CREATE TABLE counters (
    name text PRIMARY KEY,
    total bigint NOT NULL
);

-- A row a minute, counted from 1970, for the status page's charts.
CREATE TABLE traffic (
    requests float8 NOT NULL,
    errors float8 NOT NULL,
    seconds float8 NOT NULL,
    pages_asked float8 NOT NULL,
    pages_built float8 NOT NULL,
    lag float8 NOT NULL,
    minute integer PRIMARY KEY
);

CREATE TABLE processes (
    name text PRIMARY KEY,
    role text NOT NULL,
    seen_at timestamptz NOT NULL
);
