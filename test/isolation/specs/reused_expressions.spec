# A session that keeps a table's compiled expressions honours another session's change at once.

setup {
    SET client_min_messages = error;
    CREATE EXTENSION IF NOT EXISTS seqcache;
    CREATE TABLE item (name text CONSTRAINT not_empty CHECK (name <> ''));
    CREATE INDEX by_length ON item (length(name)) WHERE name > 'a';
}
teardown { DROP TABLE item; }

session writer
setup { LOAD 'seqcache'; DO 'BEGIN PERFORM seqcache.reset_stats(); END'; }
step busy { DO 'BEGIN FOR i IN 1..40 LOOP INSERT INTO item VALUES (''n'' || i); END LOOP; END'; }
step open { BEGIN; }
step add_empty { INSERT INTO item VALUES (''); }
step add_upper { INSERT INTO item VALUES ('N1'); }
step add_long { INSERT INTO item VALUES ('a long one'); }
step trim { UPDATE item SET name = substr(name, 2) WHERE name IN ('n1', 'n'); }
step close { COMMIT; }
step find_long {
    SET enable_seqscan = off;
    SELECT name FROM item WHERE length(name) = 10 AND name > 'a';
}
teardown {
    SELECT (session_value > 0) = current_setting('seqcache.enabled')::boolean AS right_path
    FROM seqcache.stats WHERE counter = 'reused_expressions';
}

session changer
step begin { BEGIN; }
step constrain { ALTER TABLE item ADD CONSTRAINT is_lower CHECK (name = lower(name)); }
step swap {
    ALTER TABLE item DROP CONSTRAINT not_empty, ADD CONSTRAINT is_short CHECK (length(name) < 5);
}
step drop_index { DROP INDEX by_length; }
step add_index { CREATE UNIQUE INDEX by_lower ON item (lower(name)); }
step add_index_live { CREATE UNIQUE INDEX CONCURRENTLY by_lower ON item (lower(name)); }
step rebuild_live { REINDEX INDEX CONCURRENTLY by_length; }
step shorten { UPDATE item SET name = 'n' WHERE name = 'n1'; }
step commit { COMMIT; }
step rollback { ROLLBACK; }
step idle { }

permutation busy constrain add_upper
permutation busy swap add_empty add_long
permutation busy drop_index add_index add_upper

# The writer hears of the change while it waits for its lock.
permutation busy begin constrain add_upper commit
permutation busy begin constrain add_upper rollback
permutation busy begin drop_index add_index add_upper commit

# An update that has waited for its row checks the newer version.
permutation busy begin shorten trim commit

# These changes begin while the writer holds its lock, and it goes on writing. `idle` awaits them.
permutation open busy add_index_live add_long close idle add_upper
permutation open busy rebuild_live add_long close idle add_long find_long
