-- A social feed's statuses: keys made from the time, descending and partial indexes.
-- psql -v parents=20000 -v held=30000 -v supply=10000; the view `made` has the rows to load.
CREATE TABLE profiles (id bigint PRIMARY KEY, handle varchar(100) NOT NULL);
INSERT INTO profiles SELECT g * 7919::bigint, 'profile' || g FROM generate_series(1, :parents) g;
CREATE TABLE statuses (
    id bigint PRIMARY KEY,
    profile_id bigint NOT NULL REFERENCES profiles ON DELETE CASCADE,
    answers_profile_id bigint REFERENCES profiles ON DELETE SET NULL,
    answers_id bigint,
    shares_id bigint,
    conversation_id bigint,
    uri varchar NOT NULL,
    body text NOT NULL DEFAULT '',
    warning text NOT NULL DEFAULT '',
    language varchar(8),
    audience int NOT NULL DEFAULT 0,
    sensitive bool NOT NULL DEFAULT false,
    is_local bool NOT NULL,
    media_ids bigint[],
    poll_id bigint,
    created_at timestamp(6) NOT NULL,
    edited_at timestamp(6),
    deleted_at timestamp(6));
CREATE UNIQUE INDEX ON statuses (uri text_pattern_ops);
CREATE INDEX ON statuses (profile_id, id DESC, audience, created_at) WHERE deleted_at IS NULL;
CREATE INDEX ON statuses (id DESC, profile_id)
    WHERE deleted_at IS NULL AND audience = 0 AND shares_id IS NULL;
CREATE INDEX ON statuses (id DESC, language) WHERE is_local AND audience = 0;
CREATE INDEX ON statuses (answers_id) WHERE answers_id IS NOT NULL;
CREATE INDEX ON statuses (answers_profile_id) WHERE answers_profile_id IS NOT NULL;
CREATE INDEX ON statuses (shares_id, profile_id);
CREATE VIEW made AS SELECT
    g AS row_no,
    ((1740000000000 + g * 90::bigint) << 16) + floor(65536 * random())::int AS id,
    (1 + floor(:parents * random() ^ 3)::bigint) * 7919 AS profile_id,
    CASE WHEN g & 3 = 0 THEN (1 + floor(:parents * random())::bigint) * 7919 END
        AS answers_profile_id,
    CASE WHEN g & 3 = 0 THEN (1740000000000 + g * 90 - floor(900000 * random())::int) << 16 END
        AS answers_id,
    CASE WHEN g & 7 = 1 THEN (1740000000000 + g * 90 - floor(900000 * random())::int) << 16 END
        AS shares_id,
    (g + :held)::bigint / 3 AS conversation_id,
    'https://node' || floor(400 * random() ^ 3) || '.example.org/statuses/' || g + :held AS uri,
    repeat(translate(md5('b' || g), '012', '   '), 1 + (g & 7)) AS body,
    (ARRAY['en', 'de', 'ja', 'fr'])[1 + floor(4 * random() ^ 2)] AS language,
    floor(4 * random() ^ 4)::int AS audience,
    random() < 0.2 AS is_local,
    CASE WHEN random() < 0.15 THEN ARRAY[abs(g)::bigint] END AS media_ids,
    timestamp '2025-03-01' + g * interval '90 ms' AS created_at
FROM generate_series(1 - :held, :supply) g;
