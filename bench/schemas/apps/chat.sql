-- A chat server's messages: random text keys, times in milliseconds and a case-blind index.
-- psql -v parents=20000 -v held=30000 -v supply=10000; the view `made` has the rows to load.
CREATE TABLE rooms (id varchar(26) PRIMARY KEY, name varchar(64) NOT NULL);
INSERT INTO rooms SELECT left(md5('room' || g), 26), 'room ' || g FROM generate_series(1, 1000) g;
CREATE TABLE people (id varchar(26) PRIMARY KEY, nickname varchar(64) NOT NULL);
INSERT INTO people SELECT left(md5('person' || g), 26), 'p' || g
FROM generate_series(1, :parents) g;
CREATE TABLE messages (
    id varchar(26) PRIMARY KEY,
    room_id varchar(26) NOT NULL REFERENCES rooms,
    sender_id varchar(26) NOT NULL REFERENCES people,
    thread_id varchar(26) NOT NULL DEFAULT '',
    sent_ms bigint NOT NULL,
    changed_ms bigint NOT NULL,
    removed_ms bigint NOT NULL DEFAULT 0,
    body varchar(4000) NOT NULL,
    kind varchar(26) NOT NULL DEFAULT 'text',
    topic varchar(100),
    extras jsonb NOT NULL DEFAULT '{}',
    attachments text[] NOT NULL DEFAULT '{}',
    starred bool NOT NULL DEFAULT false,
    has_reactions bool NOT NULL DEFAULT false);
CREATE INDEX ON messages (room_id, removed_ms, sent_ms);
CREATE INDEX ON messages (room_id, changed_ms DESC);
CREATE INDEX ON messages (sender_id);
CREATE INDEX ON messages (thread_id, removed_ms);
CREATE INDEX ON messages (sent_ms);
CREATE INDEX ON messages (lower(topic)) WHERE topic IS NOT NULL;
CREATE VIEW made AS SELECT
    g AS row_no,
    left(md5('message' || g), 26) AS id,
    left(md5('room' || 1 + floor(1000 * random() ^ 3)), 26) AS room_id,
    left(md5('person' || 1 + floor(:parents * random() ^ 2)), 26) AS sender_id,
    CASE WHEN random() < 0.25 THEN left(md5('message' || g / 40), 26) ELSE '' END AS thread_id,
    1740000000000 + g * 350::bigint AS sent_ms,
    1740000000000 + g * 350::bigint AS changed_ms,
    repeat(translate(md5('b' || g), '012', '   '), 1 + (g & 3)) AS body,
    CASE WHEN random() < 0.2 THEN 'Release ' || floor(300 * random()) END AS topic,
    CASE WHEN random() < 0.1 THEN jsonb_build_object('bot', true, 'hook', g) ELSE '{}' END AS extras
FROM generate_series(1 - :held, :supply) g;
