-- A key and two more indexes.
-- psql -v parents=100000 -v foreign_key='REFERENCES parent' -v index_1=parent_id -v index_2=amount
CREATE TABLE parent (id serial PRIMARY KEY, name text);
INSERT INTO parent (name) SELECT 'parent ' || g FROM generate_series(1, :parents) g;
CREATE TABLE child (
    id bigserial PRIMARY KEY, parent_id int :foreign_key, amount int, email text, seen timestamptz);
CREATE INDEX ON child (:index_1);
CREATE INDEX ON child (:index_2);
