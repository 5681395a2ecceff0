CREATE TABLE log (
    id bigserial PRIMARY KEY,
    logged timestamptz NOT NULL DEFAULT now(),
    level smallint NOT NULL,
    payload jsonb NOT NULL);
CREATE INDEX ON log (logged);
CREATE INDEX ON log ((payload ->> 'request'));
CREATE INDEX ON log (level, logged) WHERE level >= 4;
