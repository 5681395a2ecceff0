-- A file store's objects: long paths with common prefixes, in three indexes.
-- psql -v parents=20000 -v held=30000 -v supply=10000; the view `made` has the rows to load.
CREATE TABLE buckets (name text PRIMARY KEY, public bool NOT NULL DEFAULT false);
INSERT INTO buckets SELECT 'bucket-' || g FROM generate_series(1, 50) g;
CREATE TABLE owners (id uuid PRIMARY KEY, quota bigint);
INSERT INTO owners SELECT md5('owner' || g)::uuid FROM generate_series(1, :parents) g;
CREATE TABLE objects (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    bucket text NOT NULL REFERENCES buckets,
    path text NOT NULL CHECK (path <> '' AND octet_length(path) <= 1024),
    owner_id uuid REFERENCES owners,
    bytes bigint NOT NULL CHECK (bytes >= 0),
    media_type varchar(255) NOT NULL DEFAULT 'application/octet-stream',
    digest bytea NOT NULL,
    version int NOT NULL DEFAULT 1,
    headers jsonb,
    encrypted bool NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now(),
    read_at timestamptz,
    trashed_at timestamptz);
CREATE UNIQUE INDEX ON objects (bucket, path);
CREATE INDEX ON objects (path text_pattern_ops);
CREATE INDEX ON objects (bucket, lower(path) COLLATE "C");
CREATE INDEX ON objects (digest);
CREATE INDEX ON objects (owner_id) INCLUDE (bytes) WHERE trashed_at IS NULL;
CREATE VIEW made AS SELECT
    g AS row_no,
    'bucket-' || 1 + floor(50 * random() ^ 3) AS bucket,
    'uploads/2025/' || abs(hashint4(g / 8) % 3000) || '/IMG_' || left(md5('p' || g), 16) || '.jpg'
        AS path,
    md5('owner' || 1 + abs(hashint4(g / 8) % :parents))::uuid AS owner_id,
    floor(8000000 * random() ^ 3)::bigint AS bytes,
    'image/jpeg'::text AS media_type,
    sha256(int4send(g)) AS digest,
    jsonb_build_object('etag', md5('e' || g), 'cache', 'max-age=3600') AS headers
FROM generate_series(1 - :held, :supply) g;
