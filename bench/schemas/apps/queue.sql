-- A job queue: an enum, CHECK constraints, jsonb arguments and no foreign key.
-- psql -v parents=20000 -v held=30000 -v supply=10000; the view `made` has the rows to load.
CREATE TYPE task_state AS ENUM ('ready', 'scheduled', 'running', 'done', 'dead');
CREATE TABLE tasks (
    id bigserial PRIMARY KEY,
    lane text NOT NULL DEFAULT 'default' CHECK (char_length(lane) BETWEEN 1 AND 127),
    handler text NOT NULL CHECK (char_length(handler) BETWEEN 1 AND 127),
    state task_state NOT NULL DEFAULT 'ready',
    priority smallint NOT NULL DEFAULT 0 CHECK (priority BETWEEN 0 AND 9),
    arguments jsonb NOT NULL CHECK (jsonb_typeof(arguments) = 'object'),
    once_key text,
    tries int NOT NULL DEFAULT 0,
    most_tries int NOT NULL DEFAULT 20,
    errors jsonb[] NOT NULL DEFAULT '{}',
    taken_by text,
    queued_at timestamptz NOT NULL DEFAULT now(),
    due_at timestamptz NOT NULL,
    taken_at timestamptz,
    ended_at timestamptz,
    CHECK (tries BETWEEN 0 AND most_tries));
CREATE UNIQUE INDEX ON tasks (once_key);
CREATE INDEX ON tasks (state, lane, priority DESC, due_at, id);
CREATE INDEX ON tasks ((arguments ->> 'account'));
CREATE INDEX ON tasks (ended_at) WHERE state IN ('done', 'dead');
CREATE VIEW made AS SELECT
    g AS row_no,
    (ARRAY['default', 'mail', 'webhooks', 'reports'])[1 + floor(4 * random() ^ 2)] AS lane,
    'Workers.Handler' || floor(30 * random() ^ 2) AS handler,
    CASE WHEN random() < 0.8 THEN 'ready' ELSE 'scheduled' END::task_state AS state,
    floor(4 * random() ^ 3)::smallint AS priority,
    jsonb_build_object('account', floor(:parents * random()), 'record', md5('r' || g)) AS arguments,
    CASE WHEN random() < 0.4 THEN md5('once' || g) END AS once_key,
    timestamptz '2025-03-01+00' + (g + 600 * random() ^ 8) * interval '1 s' AS due_at
FROM generate_series(1 - :held, :supply) g;
