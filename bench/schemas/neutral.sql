-- psql -v held=20000
CREATE TABLE t (a bigserial PRIMARY KEY, b bigint);
INSERT INTO t (b) SELECT generate_series(1, :held);
CREATE TABLE triggered (a bigserial PRIMARY KEY, b bigint);
CREATE FUNCTION keep_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER keep_row BEFORE INSERT ON triggered FOR EACH ROW EXECUTE FUNCTION keep_row();
CREATE FUNCTION opaque(g int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN g; END';
