-- The search index. It has tables of its own, so that a vote never touches a GIN index.
-- New entries gather in a pending list, which the indexer merges at the end of each batch.
CREATE TABLE search_posts (
    id bigint PRIMARY KEY,
    community_id bigint NOT NULL,
    words tsvector NOT NULL
);
CREATE INDEX search_posts_words ON search_posts USING gin (words) WITH (gin_pending_list_limit = 16384);

CREATE TABLE search_comments (
    post_id bigint,
    id bigint,
    community_id bigint NOT NULL,
    words tsvector NOT NULL,
    PRIMARY KEY (post_id, id)
);
CREATE INDEX search_comments_words ON search_comments USING gin (words) WITH (gin_pending_list_limit = 16384);

CREATE TABLE search_communities (
    id bigint PRIMARY KEY,
    community_id bigint NOT NULL,
    words tsvector NOT NULL
);
CREATE INDEX search_communities_words ON search_communities USING gin (words);

-- No plan depends on these statistics, which are slow to gather and would keep copies of deleted words.
ALTER TABLE search_posts ALTER words SET STATISTICS 0;
ALTER TABLE search_comments ALTER words SET STATISTICS 0;
ALTER TABLE search_communities ALTER words SET STATISTICS 0;

-- A community's changes send no event. Its row tells instead whether the index has its present text.
ALTER TABLE communities
    ADD text_digest integer GENERATED ALWAYS AS (hashtext(
        name || ' ' || coalesce(attrs ->> 'title', '') || ' ' || coalesce(attrs ->> 'description', '')
    )) STORED,
    ADD indexed_digest integer;
CREATE INDEX communities_to_index ON communities (id) WHERE indexed_digest IS DISTINCT FROM text_digest;

INSERT INTO routes (topic, queue) VALUES ('thing_changed', 'search');

-- What a site already holds is indexed by its worker.
INSERT INTO outbox (queue, part, topic, size, events)
SELECT 'search', part, 'thing_changed', count(*), array_agg(ARRAY[post_id, comment_id])
FROM (
    SELECT *, row_number() OVER (PARTITION BY part ORDER BY post_id, comment_id) / 250 AS bundle
    FROM (
        SELECT *, (post_id # (post_id >> 22)) % 8 AS part
        FROM (SELECT id, 0 FROM posts UNION ALL SELECT post_id, id FROM comments) AS ref (post_id, comment_id)
    ) AS placed
) AS bundled
GROUP BY bundle, part ORDER BY bundle, part;
