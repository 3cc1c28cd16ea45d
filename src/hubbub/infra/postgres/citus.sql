-- What a Citus database has beyond the migrations.

CREATE OR REPLACE FUNCTION on_shards_of(key bigint, keys bigint[]) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN key = ANY (keys);

-- The indexer's merge of the pending list does not reach the shards, so they merge it themselves, early.
ALTER INDEX search_posts_words SET (gin_pending_list_limit = 256);
ALTER INDEX search_comments_words SET (gin_pending_list_limit = 256);

-- A write commits on the coordinator first, so its event can be seen a moment before its row, or much longer
-- if a node fails just then. Whoever takes events therefore waits for the commits that each node has in hand.
SET LOCAL citus.enable_ddl_propagation = off;
CREATE OR REPLACE FUNCTION await_commits() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    unasked integer[];
    node integer;
    probe bigint := 0;
    awaited text[];
BEGIN
    IF NOT EXISTS (SELECT FROM taken) THEN
        RETURN NULL;
    END IF;
    unasked := ARRAY(
        SELECT DISTINCT groupid FROM pg_dist_placement JOIN pg_dist_shard USING (shardid)
        WHERE logicalrelid = 'accounts'::regclass
    );
    WHILE unasked <> '{}' LOOP
        probe := probe + 1;
        SELECT groupid INTO node FROM pg_dist_placement
        WHERE shardid = (SELECT get_shard_id_for_distribution_column('accounts', probe));
        CONTINUE WHEN node <> ALL (unasked);
        unasked := array_remove(unasked, node);
        awaited := NULL;
        LOOP
            -- Naming one account sends the whole statement to that account's node, if it names no other table.
            SELECT ARRAY(
                SELECT gid FROM pg_prepared_xact()
                WHERE starts_with(gid, 'citus_') AND (awaited IS NULL OR gid = ANY (awaited))
            ) INTO awaited FROM (SELECT count(*) FROM accounts WHERE id = probe) AS routed;
            EXIT WHEN awaited = '{}';
            PERFORM pg_sleep(0.002);
        END LOOP;
    END LOOP;
    RETURN NULL;
END
$$;
CREATE TRIGGER await_commits AFTER DELETE ON outbox REFERENCING OLD TABLE AS taken
FOR EACH STATEMENT EXECUTE FUNCTION await_commits();
SET LOCAL citus.enable_ddl_propagation = on;
