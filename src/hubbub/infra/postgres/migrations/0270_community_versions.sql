-- Raised whenever anything in its Community changes, so that a kept copy can be checked without reading it again.
ALTER TABLE communities ADD COLUMN version integer NOT NULL DEFAULT 0;
