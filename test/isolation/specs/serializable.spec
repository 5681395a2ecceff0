# Write skew is caught when the write is an append, a run or a batch, and when the read is a lookup
# that a hint could have served. Each session reads what the other is about to insert.

setup {
    SET client_min_messages = error;
    CREATE EXTENSION IF NOT EXISTS seqcache;
    CREATE TABLE t (id int PRIMARY KEY, k int);
    CREATE INDEX ON t (k);
    INSERT INTO t SELECT i * 10, i * 10 FROM generate_series(1, 5000) i;
}
teardown { DROP TABLE t; }

session one
setup {
    LOAD 'seqcache'; DO 'BEGIN PERFORM seqcache.reset_stats(); END';
    SET enable_seqscan = off;
    SET enable_bitmapscan = off;
}
step learn_hints { SELECT count((SELECT k FROM t WHERE id = i)) FROM generate_series(1, 50000, 9) i; }
step begin_1 { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step read_tail_1 { SELECT count(*) FROM t WHERE id > 50000; }
step read_k_1 { SELECT count(*) FROM t WHERE k BETWEEN 40001 AND 40009; }
step look_up_1 { SELECT count(k) FROM t WHERE id = 40005; }
step scan_1 { SELECT count(*) FROM t WHERE id + k = 3; }
step append_1 { INSERT INTO t SELECT 60000 + i, 0 FROM generate_series(1, 5) i; }
step run_1 { INSERT INTO t SELECT 60000 + i, 10005 - i FROM generate_series(1, 20) i; }
step fill_1 { INSERT INTO t SELECT 10000 + i, 0 FROM generate_series(1, 9) i; }
step commit_1 { COMMIT; }
teardown {
    SELECT (session_value > 0) = current_setting('seqcache.enabled')::boolean AS right_path
    FROM seqcache.stats WHERE counter = 'insert_statements';
}

session two
setup {
    BEGIN ISOLATION LEVEL SERIALIZABLE;
    LOAD 'seqcache';
    SET enable_seqscan = off;
    SET enable_bitmapscan = off;
}
step read_tail_2 { SELECT count(*) FROM t WHERE id > 50000; }
step read_k_2 { SELECT count(*) FROM t WHERE k BETWEEN 10001 AND 10009; }
step look_up_2 { SELECT count(k) FROM t WHERE id = 10005; }
step append_2 { INSERT INTO t SELECT 70000 + i, 0 FROM generate_series(1, 5) i; }
step append_one_2 { INSERT INTO t VALUES (70000, 0); }
step run_2 { INSERT INTO t SELECT 70000 + i, 40005 - i FROM generate_series(1, 20) i; }
step fill_2 { INSERT INTO t SELECT 40000 + i, 0 FROM generate_series(1, 9) i; }
step commit_2 { COMMIT; }

permutation begin_1 read_tail_1 read_tail_2 append_1 append_2 commit_1 commit_2
permutation begin_1 read_tail_1 read_tail_2 append_1 append_one_2 commit_1 commit_2
permutation begin_1 read_k_1 read_k_2 run_1 run_2 commit_1 commit_2
permutation learn_hints begin_1 look_up_1 look_up_2 fill_1 fill_2 commit_1 commit_2
permutation begin_1 scan_1 read_tail_2 append_1 fill_2 commit_1 commit_2

# The read comes after the other's write.
permutation learn_hints begin_1 look_up_2 fill_2 look_up_1 fill_1 commit_1 commit_2

# No skew, no failure.
permutation learn_hints begin_1 look_up_1 look_up_2 append_1 append_2 commit_1 commit_2
