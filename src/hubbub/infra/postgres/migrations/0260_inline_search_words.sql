-- Long texts match the most searches, and ranking one that is stored out of line costs several times as much.
ALTER TABLE search_posts SET (toast_tuple_target = 8160);
ALTER TABLE search_comments SET (toast_tuple_target = 8160);
