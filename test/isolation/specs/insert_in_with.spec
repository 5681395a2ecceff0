# An INSERT and the rest of its statement take turns row by row. While one waits at row 250, the
# other has not gone beyond it, so the rival can take row 251 without a deadlock.

setup {
    SET client_min_messages = error;
    CREATE EXTENSION IF NOT EXISTS seqcache;
    CREATE TABLE parent AS SELECT generate_series(1, 500) AS id;
    ALTER TABLE parent ADD PRIMARY KEY (id);
    CREATE TABLE queue AS TABLE parent;
    CREATE TABLE t (id int PRIMARY KEY, parent int REFERENCES parent);
    CREATE INDEX ON t (parent);
    CREATE TABLE echo (id int PRIMARY KEY);
}
teardown { DROP TABLE t, parent, queue, echo; }

session loader
setup { LOAD 'seqcache'; DO 'BEGIN PERFORM seqcache.reset_stats(); END'; }
step read {
    WITH added AS (INSERT INTO t SELECT i, i FROM generate_series(1, 500) i RETURNING id)
    SELECT count(*) FROM added;
}
step read_one {
    WITH added AS (INSERT INTO t SELECT i, i FROM generate_series(1, 500) i RETURNING id)
    SELECT * FROM added LIMIT 1;
}
step unread {
    WITH added AS (INSERT INTO t SELECT i, i FROM generate_series(1, 500) i)
    INSERT INTO echo SELECT generate_series(1, 500);
}
step from_queue {
    WITH moved AS (DELETE FROM queue RETURNING id) INSERT INTO t SELECT id, id FROM moved;
}
step into_echo {
    WITH added AS (INSERT INTO t SELECT i, i FROM generate_series(1, 500) i RETURNING id)
    INSERT INTO echo TABLE added;
}
step count {
    SELECT (SELECT count(*) FROM t) AS t, (SELECT count(*) FROM queue) AS queue,
           (SELECT count(*) FROM echo) AS echo;
}
step path {
    SELECT (session_value > 0) = current_setting('seqcache.enabled')::boolean AS right_path
    FROM seqcache.stats WHERE counter = 'insert_rows';
}

session rival
setup { LOAD 'seqcache'; BEGIN; }
step insert_250 { INSERT INTO t VALUES (250); }
step insert_251 { INSERT INTO t VALUES (251); }
step dequeue_250 { DELETE FROM queue WHERE id = 250; }
step dequeue_251 { DELETE FROM queue WHERE id = 251; }
step echo_250 { INSERT INTO echo VALUES (250); }
step echo_251 { INSERT INTO echo VALUES (251); }
step drop_parent_1 { DELETE FROM parent WHERE id = 1; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session latecomer
step insert_249 { INSERT INTO t VALUES (249); }

permutation insert_250 read insert_251 rollback count path
permutation insert_250 read_one insert_251 rollback count path
permutation insert_250 read_one commit count path
permutation echo_250 unread insert_251 rollback count path
permutation insert_250 from_queue dequeue_251 rollback count
permutation dequeue_250 from_queue insert_251 rollback count
permutation insert_250 into_echo echo_251 rollback count
permutation echo_250 into_echo insert_251 rollback count

# While the DELETE waits, the earlier rows are in.
permutation dequeue_250 from_queue insert_249 rollback count

# Parents are locked only when the whole statement ends.
permutation echo_250 into_echo drop_parent_1 rollback count
permutation insert_250 read drop_parent_1 rollback count path
