# Tables and statements that reach every path that writes, and the checks on what they leave.
package Workload;

use strict;
use warnings;

use Exporter 'import';
use IPC::Run;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT_OK = qw(
  start_node start_standby sql tables_sql load_sql run_on_fast_paths load contents
  check_structure_sql check_structure recover_without_library start_pgbench);

my $NO_LIBRARY = "shared_preload_libraries = ''";
my @TABLES     = qw(keyed parent child totals_0 totals_1 tagged model);
my @PATHS      = qw(
  insert_rows copy_rows index_appends index_run_entries fkey_probes upsert_direct_rows
  write_set_entries create_table_rows declined_volatile_expression);

sub sql {
    my ($node, $statements) = @_;
    return $node->safe_psql('postgres', $statements);
}

sub start_node {
    my ($name, @settings) = @_;
    my $node = PostgreSQL::Test::Cluster->new($name);
    $node->init(allows_streaming => 1, extra => ['--data-checksums']);
    $node->append_conf(
        'postgresql.conf', join "\n",
        "shared_preload_libraries = 'seqcache'",
        'shared_buffers = 16MB',
        'max_wal_size = 2GB',
        'wal_keep_size = 2GB',
        'wal_log_hints = off',
        'log_statement = none',
        'autovacuum = off', @settings);
    $node->start;
    sql($node, 'CREATE EXTENSION seqcache; CREATE EXTENSION amcheck');
    return $node;
}

# The standby has no library unless the settings load it.
sub start_standby {
    my ($primary, @settings) = @_;
    my $standby = PostgreSQL::Test::Cluster->new($primary->name . '_standby');
    $primary->backup('base');
    $standby->init_from_backup($primary, 'base', has_streaming => 1);
    $standby->append_conf('postgresql.conf', join "\n", $NO_LIBRARY, @settings);
    $standby->start;
    return $standby;
}

sub recover_without_library {
    my ($node) = @_;
    $node->stop('immediate');
    $node->append_conf('postgresql.conf', $NO_LIBRARY);
    my $offset = -s $node->logfile;
    $node->start;
    like(slurp_file($node->logfile, $offset), qr/redo starts at/, 'WAL was replayed');
    return;
}

sub tables_sql {
    my $persistence = shift // '';
    my $of_root     = $persistence eq 'UNLOGGED' ? '' : $persistence;
    return <<~"SQL";
        CREATE $persistence TABLE keyed (a bigserial UNIQUE, b bigint);
        CREATE $persistence TABLE parent (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int);
        CREATE $persistence TABLE child (
            id bigserial PRIMARY KEY, parent_id int REFERENCES parent,
            scattered int, kind smallint, note text);
        CREATE INDEX ON child (parent_id);
        CREATE INDEX ON child (scattered);
        CREATE INDEX ON child (kind);
        CREATE INDEX ON child (left(note, 40));
        CREATE INDEX ON child (kind DESC, scattered) INCLUDE (parent_id) WHERE kind > 2;
        CREATE $of_root TABLE totals (
            id bigserial, key int, side int, hits int, parent_id int,
            PRIMARY KEY (id, side), UNIQUE (key, side)) PARTITION BY LIST (side);
        CREATE $persistence TABLE totals_0 PARTITION OF totals FOR VALUES IN (0);
        CREATE $persistence TABLE totals_1 PARTITION OF totals FOR VALUES IN (1);
        CREATE INDEX ON totals (parent_id, hits);
        CREATE OR REPLACE FUNCTION one() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
        CREATE $persistence TABLE tagged (id uuid PRIMARY KEY, name text UNIQUE, n int DEFAULT one());
        CREATE $persistence TABLE model ();
        INSERT INTO parent (n) SELECT generate_series(1, 500);
        SQL
}

# Changes about $rows rows. The settings make the order of the changes independent of the layout.
sub change_sql {
    my ($rows) = @_;
    my $count  = int($rows / 5);
    my @plans  = map { "enable_$_" } qw(seqscan bitmapscan hashjoin mergejoin);
    my $recent = "(SELECT max(id) - $count FROM child)";
    my $keys   = "(SELECT g + (SELECT coalesce(max(key), 0) - $count / 2 FROM totals) AS key"
      . " FROM generate_series(1, $count) g) s";
    return <<~"SQL";
        SET jit = off;
        @{[ map { "SET $_ = off;" } @plans ]}
        INSERT INTO totals (key, side, hits, parent_id) SELECT key, key & 1, 1, key % 50 FROM $keys
            ON CONFLICT (key, side) DO UPDATE SET hits = totals.hits + 1 WHERE excluded.key % 9 > 0;
        MERGE INTO totals t USING $keys ON t.key = s.key AND side = s.key & 1
            WHEN MATCHED AND s.key % 5 = 0 THEN DELETE
            WHEN MATCHED THEN UPDATE SET hits = hits + 1
            WHEN NOT MATCHED THEN INSERT VALUES (DEFAULT, s.key, s.key & 1, 1, s.key % 50);
        UPDATE totals SET side = 1, key = -id - 1000000
            WHERE side = 0 AND key > (SELECT max(key) - $count / 2 FROM totals);
        UPDATE child SET parent_id = 1 + parent_id % 500, scattered = scattered / 3
            WHERE id > $recent;
        INSERT INTO child SELECT id - 3, parent_id, scattered, kind, note
            FROM child WHERE id > $recent ORDER BY id
            ON CONFLICT (id) DO UPDATE SET kind = excluded.kind, parent_id = excluded.parent_id;
        WITH moved AS (DELETE FROM child WHERE id > $recent RETURNING *),
             added AS (INSERT INTO child (parent_id, scattered, kind, note)
                       SELECT parent_id, scattered, kind, note FROM moved ORDER BY id RETURNING id)
        SELECT id AS first_added FROM added LIMIT 1 \\gset
        @{[ map { "RESET $_;" } @plans ]}
        SQL
}

# Loads a few times $rows rows. The same call on the same tables gives the same rows.
sub load_sql {
    my ($node, $rows, $persistence) = @_;
    $persistence //= '';
    my $file     = $node->basedir . '/rows.copy';
    my $child    = 'child (parent_id, scattered, kind, note)';
    my $children = sub {
        my ($count) = @_;
        return <<~"SQL";
            SELECT 1 + abs(hashint4(g) % 500), hashint8(g + max), nullif(g % 6, 0),
                   CASE WHEN g % 1000 = 0
                        THEN (SELECT string_agg(md5((g + i)::text), '')
                              FROM generate_series(1, 300) i)
                        ELSE md5((g + max)::text) END
            FROM generate_series(1, $count) g, (SELECT coalesce(max(id), 0) AS max FROM child) m
            SQL
    };
    my $tags = "SELECT md5(k::text)::uuid, 'tag ' || md5(k::text) FROM"
      . " (SELECT g + (SELECT count(*) FROM tagged) AS k FROM generate_series(1, $rows / 4) g) s";
    my $small = join '', map {
        "INSERT INTO keyed (b) SELECT generate_series(1, $_); INSERT INTO $child "
          . $children->($_) . ';'
    } 1, 3, 10, 100, 400;
    return <<~"SQL";
        INSERT INTO keyed (b) SELECT generate_series(1, $rows);
        COPY (SELECT generate_series(1, $rows)) TO '$file';
        COPY keyed (b) FROM '$file';
        INSERT INTO $child @{[ $children->($rows) ]};
        DELETE FROM child WHERE id % 7 = 0;
        COPY (@{[ $children->($rows) ]}) TO '$file';
        COPY $child FROM '$file';
        INSERT INTO tagged SELECT *, 0 FROM ($tags) t;
        COPY ($tags) TO '$file';
        COPY tagged (id, name) FROM '$file';
        $small
        INSERT INTO keyed (b) VALUES (1);
        INSERT INTO child SELECT id - 1, parent_id, scattered, kind, note
            FROM child WHERE id % 14 IN (1, 2) ORDER BY id ON CONFLICT DO NOTHING;
        @{[ change_sql($rows) ]}
        DROP TABLE model;
        CREATE $persistence TABLE model AS SELECT * FROM child ORDER BY id DESC LIMIT $rows;
        SQL
}

# Runs statements in one session, tests that each path served them, and returns their output.
sub run_on_fast_paths {
    my ($node, $statements, @paths) = @_;
    my $output = sql($node, <<~"SQL");
        $statements;
        SELECT 'used: ' || coalesce(string_agg(counter, ' '), '')
        FROM seqcache.stats WHERE session_value > 0;
        SQL
    my ($result, $counters) = $output =~ /\A(.*?)\n?used: ?(.*)\z/sx;
    my %used = map { $_ => 1 } split ' ', $counters;
    is_deeply([ grep { !$used{$_} } @paths ? @paths : @PATHS ], [], 'no fast path went unused');
    return $result;
}

# VACUUM frees heap slots, so that the next load's entries land inside posting lists.
sub load {
    my ($node, $rows) = @_;
    my $statements = load_sql($node, $rows) . 'VACUUM child';
    return run_on_fast_paths($node, $statements, @PATHS, 'sequence_values');
}

sub contents {
    my ($node, @tables) = @_;
    return sql($node, join '',
        map { "SELECT count(*), sum(hashtextextended(t::text, 0)) FROM $_ t;" }
        @tables ? @tables : @TABLES);
}

# Prints the number of sound indexes, of damaged heap tuples, and of orphans.
sub check_structure_sql {
    my $check = shift // 'bt_index_parent_check(indexrelid, true, true)';
    return <<~"SQL";
        WITH tables AS (SELECT unnest('{@{[ join ',', @TABLES ]}}'::regclass[]) AS oid)
        SELECT (SELECT count($check) FROM tables JOIN pg_index ON indrelid = oid),
               (SELECT count(*) FROM tables, verify_heapam(oid, check_toast => true)),
               (SELECT count(*) FROM child WHERE parent_id NOT IN (SELECT id FROM parent));
        SQL
}

sub check_structure {
    my ($node, $when) = @_;

    # The stricter check takes a lock that a standby cannot.
    my $on_standby = sql($node, 'SELECT pg_is_in_recovery()') eq 't';
    my $check      = check_structure_sql($on_standby ? 'bt_index_check(indexrelid, true)' : ());
    return is(sql($node, $check), '16|0|0', "indexes, heaps and foreign keys are sound $when");
}

# Returns an IPC::Run harness for two clients that repeat a script.
sub start_pgbench {
    my ($node, $script, $errors, @options) = @_;
    my $file = $node->basedir . '/script.pgbench';
    append_to_file($file, $script);
    my @command = (qw(pgbench -n -c 2 -f), $file, @options, $node->connstr('postgres'));
    return IPC::Run::start(\@command, '>', '/dev/null', '2>', $errors);
}

1;
