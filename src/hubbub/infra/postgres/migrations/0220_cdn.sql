INSERT INTO routes (topic, queue) VALUES ('post_withdrawn', 'cdn'), ('community_withdrawn', 'cdn');
