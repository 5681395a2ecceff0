-- An audit trail: rising times, a jsonb record of each change, and few constraints.
-- psql -v parents=20000 -v held=30000 -v supply=10000; the view `made` has the rows to load.
CREATE TABLE tenants (id serial PRIMARY KEY, name text NOT NULL);
INSERT INTO tenants (name) SELECT 'tenant ' || g FROM generate_series(1, 300) g;
CREATE TABLE audit_events (
    id bigserial PRIMARY KEY,
    event_id uuid NOT NULL UNIQUE,
    tenant_id int NOT NULL REFERENCES tenants,
    actor_id bigint,
    action varchar(64) NOT NULL,
    subject_type varchar(64) NOT NULL,
    subject_id bigint NOT NULL,
    changes jsonb NOT NULL,
    address inet,
    succeeded bool NOT NULL DEFAULT true,
    happened_at timestamptz NOT NULL,
    recorded_at timestamptz NOT NULL DEFAULT clock_timestamp());
CREATE INDEX ON audit_events (tenant_id, happened_at DESC);
CREATE INDEX ON audit_events (subject_type, subject_id, id DESC);
CREATE INDEX ON audit_events (actor_id, happened_at) WHERE actor_id IS NOT NULL;
CREATE VIEW made AS SELECT
    g AS row_no,
    md5('event' || g)::uuid AS event_id,
    1 + floor(300 * random() ^ 3)::int AS tenant_id,
    CASE WHEN random() < 0.85 THEN floor(:parents * random() ^ 2)::bigint END AS actor_id,
    (ARRAY['update', 'create', 'view', 'delete'])[1 + floor(4 * random() ^ 2)] AS action,
    (ARRAY['Document', 'Invoice', 'Member', 'ApiKey'])[1 + floor(4 * random())] AS subject_type,
    floor(1000000 * random())::bigint AS subject_id,
    jsonb_build_object('field', 'name', 'old', md5('o' || g), 'new', md5('n' || g)) AS changes,
    inet '10.0.0.0' + floor(65000 * random())::int AS address,
    timestamptz '2025-03-01+00' + (g + 3 * random()) * interval '1 s' AS happened_at
FROM generate_series(1 - :held, :supply) g;
