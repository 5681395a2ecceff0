-- An issue tracker's tickets: deferred foreign keys, and a GIN index on an array of labels.
-- psql -v parents=20000 -v held=30000 -v supply=10000; the view `made` has the rows to load.
CREATE TABLE boards (id uuid PRIMARY KEY, name varchar(255) NOT NULL);
INSERT INTO boards SELECT md5('board' || g)::uuid, 'board ' || g FROM generate_series(1, 500) g;
CREATE TABLE staff (id uuid PRIMARY KEY, name varchar(255) NOT NULL);
INSERT INTO staff SELECT md5('staff' || g)::uuid, 'staff ' || g FROM generate_series(1, :parents) g;
CREATE TABLE tickets (
    id uuid PRIMARY KEY,
    board_id uuid NOT NULL REFERENCES boards DEFERRABLE INITIALLY DEFERRED,
    reporter_id uuid NOT NULL REFERENCES staff DEFERRABLE INITIALLY DEFERRED,
    owner_id uuid REFERENCES staff DEFERRABLE INITIALLY DEFERRED,
    parent_id uuid REFERENCES tickets DEFERRABLE INITIALLY DEFERRED,
    number int NOT NULL CHECK (number > 0),
    title varchar(255) NOT NULL,
    description jsonb NOT NULL,
    status varchar(30) NOT NULL,
    urgency varchar(30) NOT NULL DEFAULT 'none',
    labels text[] NOT NULL DEFAULT '{}',
    points smallint CHECK (points BETWEEN 0 AND 100),
    rank float8 NOT NULL,
    draft bool NOT NULL DEFAULT false,
    imported_from varchar(255), imported_id varchar(255),
    starts_on date, due_on date,
    opened_at timestamptz NOT NULL,
    changed_at timestamptz NOT NULL DEFAULT now(),
    closed_at timestamptz, archived_at timestamptz,
    UNIQUE (board_id, number));
CREATE INDEX ON tickets (reporter_id);
CREATE INDEX ON tickets (owner_id);
CREATE INDEX ON tickets (parent_id);
CREATE INDEX ON tickets (board_id, status, rank) WHERE archived_at IS NULL;
CREATE INDEX ON tickets USING gin (labels);
CREATE VIEW made AS SELECT
    g AS row_no,
    md5('ticket' || g)::uuid AS id,
    md5('board' || 1 + floor(500 * random() ^ 2))::uuid AS board_id,
    md5('staff' || 1 + floor(:parents * random() ^ 2))::uuid AS reporter_id,
    CASE WHEN random() < 0.6 THEN md5('staff' || 1 + floor(:parents * random()))::uuid END
        AS owner_id,
    CASE WHEN g % 10 = 5 THEN md5('ticket' || g - 3)::uuid END AS parent_id,
    g + :held AS number,
    translate(md5('t' || g), '0123456789', 'eiotnsr  l') AS title,
    jsonb_build_object('type', 'page', 'text', repeat(md5('d' || g), 1 + (g & 3))) AS description,
    (ARRAY['backlog', 'planned', 'started', 'done'])[1 + floor(4 * random())] AS status,
    ARRAY['area-' || floor(40 * random()), 'kind-' || floor(6 * random())] AS labels,
    CASE WHEN random() < 0.5 THEN floor(13 * random())::smallint END AS points,
    65535 * random() AS rank,
    CASE WHEN random() < 0.3 THEN date '2025-03-01' + floor(200 * random())::int END AS due_on,
    timestamptz '2025-03-01+00' + g * interval '40 s' AS opened_at
FROM generate_series(1 - :held, :supply) g;
