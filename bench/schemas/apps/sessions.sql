-- An identity service's sessions: uuid keys throughout, and a unique token.
-- psql -v parents=20000 -v held=30000 -v supply=10000; the view `made` has the rows to load.
CREATE TABLE realms (id uuid PRIMARY KEY, name text NOT NULL);
INSERT INTO realms SELECT md5('realm' || g)::uuid, 'realm ' || g FROM generate_series(1, 20) g;
CREATE TABLE identities (id uuid PRIMARY KEY, email varchar(255) NOT NULL);
INSERT INTO identities SELECT md5('identity' || g)::uuid, g || '@example.org'
FROM generate_series(1, :parents) g;
CREATE TABLE sessions (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    realm_id uuid NOT NULL REFERENCES realms ON DELETE CASCADE,
    identity_id uuid NOT NULL REFERENCES identities ON DELETE CASCADE,
    token varchar(64) NOT NULL UNIQUE,
    login varchar(255) NOT NULL,
    assurance varchar(4) NOT NULL DEFAULT 'low' CHECK (assurance IN ('low', 'mid', 'high')),
    methods jsonb NOT NULL,
    address inet,
    browser text,
    active bool NOT NULL DEFAULT true,
    issued_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL,
    refreshed_at timestamptz);
CREATE INDEX ON sessions (identity_id, realm_id, issued_at DESC);
CREATE INDEX ON sessions (realm_id, lower(login));
CREATE INDEX ON sessions (expires_at) WHERE active;
CREATE VIEW made AS SELECT
    g AS row_no,
    md5('realm' || 1 + floor(20 * random() ^ 3))::uuid AS realm_id,
    md5('identity' || 1 + abs(hashint4(g) % :parents))::uuid AS identity_id,
    'st_' || md5('token' || g) AS token,
    'User' || 1 + abs(hashint4(g) % :parents) || '@Example.org' AS login,
    CASE WHEN random() < 0.8 THEN 'low' ELSE 'mid' END AS assurance,
    jsonb_build_array(jsonb_build_object('method', 'password', 'at', 1740000000 + g)) AS methods,
    inet '10.0.0.0' + floor(16000000 * random())::int AS address,
    'Mozilla/5.0 (X11; Linux x86_64) Browser/' || 100 + floor(30 * random()) AS browser,
    timestamptz '2025-03-01+00' + (g + 86400 * (g & 1)) * interval '1 s' AS expires_at
FROM generate_series(1 - :held, :supply) g;
