-- Null while the site takes writes.
ALTER TABLE site ADD COLUMN read_only_since timestamptz;
