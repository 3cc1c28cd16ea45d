-- A condition that tells Citus which shards a join with `unnest` needs. `key` must be among `keys` in every
-- row that the statement wants. Here the planner folds it away; on Citus it is replaced by `key = ANY (keys)`.
CREATE FUNCTION on_shards_of(key bigint, keys bigint[]) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN true;
