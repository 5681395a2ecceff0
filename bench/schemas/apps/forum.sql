-- A forum's posts: counters with defaults, partial indexes and a trigram index for search.
-- psql -v parents=20000 -v held=30000 -v supply=10000; the view `made` has the rows to load.
CREATE EXTENSION pg_trgm;
CREATE TABLE members (id serial PRIMARY KEY, handle varchar(60) NOT NULL UNIQUE);
INSERT INTO members (handle) SELECT 'member' || g FROM generate_series(1, :parents) g;
CREATE TABLE threads (id serial PRIMARY KEY, title varchar(255) NOT NULL);
INSERT INTO threads (title) SELECT 'Thread ' || g FROM generate_series(1, :parents) g;
CREATE TABLE posts (
    id bigserial PRIMARY KEY,
    thread_id int NOT NULL REFERENCES threads ON DELETE CASCADE,
    author_id int REFERENCES members,
    editor_id int REFERENCES members,
    place int NOT NULL,
    answers_place int,
    subject varchar(120) NOT NULL,
    markup text NOT NULL,
    rendered text NOT NULL,
    kind smallint NOT NULL DEFAULT 1 CHECK (kind BETWEEN 1 AND 4),
    likes int NOT NULL DEFAULT 0 CHECK (likes >= 0),
    views int NOT NULL DEFAULT 0,
    replies int NOT NULL DEFAULT 0,
    revision int NOT NULL DEFAULT 1,
    score float8,
    hidden bool NOT NULL DEFAULT false,
    pinned bool NOT NULL DEFAULT false,
    by_mail bool NOT NULL DEFAULT false,
    edit_note varchar(200),
    posted_at timestamp NOT NULL,
    changed_at timestamp NOT NULL DEFAULT now(),
    removed_at timestamp);
CREATE UNIQUE INDEX ON posts (thread_id, place);
CREATE INDEX ON posts (author_id, posted_at DESC);
CREATE INDEX ON posts (thread_id, posted_at) WHERE removed_at IS NULL AND NOT hidden;
CREATE INDEX ON posts (answers_place) WHERE answers_place IS NOT NULL;
CREATE INDEX ON posts USING gin (subject gin_trgm_ops);
CREATE VIEW made AS SELECT
    g AS row_no,
    1 + floor(:parents * random() ^ 2)::int AS thread_id,
    1 + floor(:parents * random() ^ 3)::int AS author_id,
    CASE WHEN random() < 0.05 THEN 1 + floor(20 * random())::int END AS editor_id,
    g + :held AS place,
    CASE WHEN random() < 0.3 THEN floor((g + :held) * random())::int END AS answers_place,
    translate(md5('s' || g), '0123456789', 'eiotnsr  l') AS subject,
    repeat(translate(md5('b' || g), '012', '   '), 1 + (g & 7)) AS markup,
    '<p>' || repeat(translate(md5('b' || g), '012', '   '), 1 + (g & 7)) || '</p>' AS rendered,
    random() < 0.02 AS hidden,
    timestamp '2025-03-01' + g * interval '7 s' AS posted_at
FROM generate_series(1 - :held, :supply) g;
