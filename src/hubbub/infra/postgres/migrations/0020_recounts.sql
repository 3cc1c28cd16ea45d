-- How far the periodic recount has come in each derived structure, and how much drift it has ever repaired.
CREATE TABLE recounts (
    structure text PRIMARY KEY,
    cursor bigint[] NOT NULL,
    repaired bigint NOT NULL
);
