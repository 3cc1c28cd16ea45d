INSERT INTO routes (topic, queue) VALUES ('post_erased', 'erasures');
