-- Few items are in these, and neither a vote nor a pass through screening changes which.
CREATE INDEX posts_withheld ON posts (community_id, id) WHERE state IN ('held', 'removed');
CREATE INDEX comments_withheld ON comments (community_id, id) WHERE state IN ('held', 'removed');
CREATE INDEX posts_edited ON posts (community_id, edited_at) WHERE edited_at IS NOT NULL;
CREATE INDEX comments_edited ON comments (community_id, edited_at) WHERE edited_at IS NOT NULL;

CREATE INDEX user_flair_by_community ON user_flair (community_id, account_id);

-- Members' further reports of the item are dropped.
ALTER TABLE reviews ADD COLUMN ignores_reports boolean NOT NULL DEFAULT false;
