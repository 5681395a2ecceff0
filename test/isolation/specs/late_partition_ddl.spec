# A statement locks a partition only when a row reaches it. Until then the partition may gain a
# trigger, a constraint or an index, and the statement must honour it.

setup {
    SET client_min_messages = error;
    CREATE EXTENSION IF NOT EXISTS seqcache;
    CREATE TABLE t (id int PRIMARY KEY, seen bigint) PARTITION BY RANGE (id);
    CREATE TABLE early PARTITION OF t FOR VALUES FROM (0) TO (9000);
    CREATE TABLE late PARTITION OF t FOR VALUES FROM (9000) TO (10000);
    CREATE INDEX ON t (seen);
    CREATE FUNCTION count_rows() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off
        AS 'BEGIN new.seen := (SELECT count(*) FROM t WHERE seen >= 0); RETURN new; END';
    CREATE FUNCTION rows_so_far() RETURNS bigint LANGUAGE plpgsql
        AS 'BEGIN RETURN (SELECT count(*) FROM t); END';
}
teardown { DROP TABLE t; DROP FUNCTION count_rows, rows_so_far; }

session gate
setup { BEGIN; INSERT INTO early VALUES (1); }
step open { ROLLBACK; }

session loader
setup { LOAD 'seqcache'; DO 'BEGIN PERFORM seqcache.reset_stats(); END'; }
step load { INSERT INTO t SELECT i, 0 FROM generate_series(1, 9002) i; }
step by_row { SET seqcache.batch_insert = off; }
step show { SELECT * FROM late ORDER BY id; }
teardown {
    SELECT (session_value > 0) = current_setting('seqcache.enabled')::boolean AS right_path
    FROM seqcache.stats
    WHERE counter = CASE WHEN current_setting('seqcache.batch_insert')::boolean
                         THEN 'insert_statements' ELSE 'write_set_entries' END;
}

session changer
step add_trigger {
    CREATE TRIGGER count_rows BEFORE INSERT ON late FOR EACH ROW EXECUTE FUNCTION count_rows();
}
step add_check { ALTER TABLE late ADD CHECK (id <> 9001); }
step add_reading_check { ALTER TABLE late ADD CHECK (rows_so_far() = id - 1); }
step add_index { CREATE UNIQUE INDEX one_each ON late (seen); }

permutation load add_trigger open show
permutation load add_check open show
permutation load add_reading_check open show
permutation load add_index open show

# Where stock code writes the rows, the trigger must find the entries that were collected.
permutation by_row load add_trigger open show
