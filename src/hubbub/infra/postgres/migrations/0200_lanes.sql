-- A queue is read lane by lane: 0 holds receipts for events that are in Kafka, 1 ordinary events, and 2 those
-- that a flooded thread had over its quota. A receipt's `events` holds only their distinct first numbers.
ALTER TABLE outbox
    ADD lane smallint NOT NULL DEFAULT 1,
    ADD kafka_topic text,
    ADD kafka_offset bigint,
    DROP CONSTRAINT outbox_pkey,
    ADD PRIMARY KEY (queue, lane, id, part);

-- The running workers, who divide each queue's partitions among themselves.
CREATE UNLOGGED TABLE workers (
    id bigint PRIMARY KEY,
    seen_at timestamptz NOT NULL,
    queues text[] NOT NULL
);
