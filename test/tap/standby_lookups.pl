# Hinted lookups on a hot standby stay right while the primary reshapes the index.
use strict;
use warnings;

use Test::More;
use Workload qw(start_node start_standby sql start_pgbench);

my $primary = start_node('primary');
sql($primary, <<~'SQL');
    CREATE EXTENSION pageinspect;
    CREATE TABLE t (id int PRIMARY KEY, v int) WITH (vacuum_truncate = off);
    INSERT INTO t SELECT g, g FROM generate_series(4, 40000, 4) g;

    -- Probes present and absent keys, and compares with a scan under the same snapshot.
    -- The order is scattered, so that stale hints are used before a few misses replace them.
    CREATE FUNCTION wrong_answers() RETURNS bigint LANGUAGE sql
    SET enable_bitmapscan = off SET random_page_cost = 1 SET jit = off AS $$
        SELECT count(*)
        FROM (SELECT * FROM generate_series(1, 60000, 3) k LEFT JOIN t ON id + 0 = k
              ORDER BY hashint4(k) OFFSET 0) scanned
        WHERE scanned.v IS DISTINCT FROM (SELECT v FROM t WHERE id = k)
           OR scanned.id IS DISTINCT FROM (SELECT id FROM t WHERE id = k)
    $$;
    CREATE VIEW pages AS
        SELECT blkno, type FROM generate_series(1, pg_relation_size('t_pkey') / 8192 - 1) b,
                                bt_page_stats('t_pkey', b);
    SQL
my $standby = start_standby(
    $primary,
    "shared_preload_libraries = 'seqcache'",
    'max_standby_streaming_delay = -1');

# One session lives through every change, so its hints go stale.
my $reader = $standby->background_psql('postgres');
my $hits   = "SELECT session_value FROM seqcache.stats WHERE counter = 'lookup_hits'";

sub change_and_look_up {
    my ($what, $statements) = @_;
    sql($primary, $statements);
    $primary->wait_for_catchup($standby);
    my $before = $reader->query_safe($hits);
    is($reader->query_safe('SELECT wrong_answers()'), '0', "lookups are right after $what");
    return cmp_ok($reader->query_safe($hits), '>', $before, 'and used hints');
}

my $split = 'INSERT INTO t SELECT g, -g FROM generate_series(1, 40000) g ON CONFLICT DO NOTHING;';
my $grow  = 'INSERT INTO t SELECT g, g FROM generate_series(40001, 60000) g;';

# A deleted page is reused only once a later transaction has ended and VACUUM has seen that.
my $vacuum = 'VACUUM t; SELECT txid_current(); SELECT txid_current(); VACUUM t;';
my $delete = 'DELETE FROM t WHERE id BETWEEN 5000 AND 35000 OR id > 40000;';
my $shrink = "$delete $vacuum";

change_and_look_up('the first load', 'ANALYZE t');
change_and_look_up('splits',         $split);
change_and_look_up('page deletion',  $shrink);
my $deleted = sql($primary, "SELECT array_agg(blkno) FROM pages WHERE type = 'd'");
change_and_look_up('page reuse', $grow);
cmp_ok(sql($primary, "SELECT count(*) FROM pages WHERE type = 'l' AND blkno = ANY ('$deleted')"),
    '>', 0, 'deleted pages became leaves for other keys');
change_and_look_up('re-keying', 'UPDATE t SET id = id - 30000 WHERE id BETWEEN 41000 AND 50000');
change_and_look_up('REINDEX',   'REINDEX TABLE t');
change_and_look_up('TRUNCATE',  "TRUNCATE t; $split ANALYZE t");

# Hints for keys that are back now point at pages that hold other keys. They survive VACUUM only if
# it leaves the index's statistics as they are, which the ANALYZE sees to.
change_and_look_up('deleting rows',                 "$delete ANALYZE t");
change_and_look_up('keys came back on other pages', "$vacuum $grow $split");
$reader->quit;

my $errors  = '';
my $readers = start_pgbench($standby, 'SELECT 1 / (wrong_answers() = 0)::int', \$errors, '-t', 25);
do {
    sql($primary, "$shrink $grow $split");
    $readers->pump_nb if $readers->pumpable;
} while ($readers->pumpable);
ok($readers->finish, 'lookups are right during replay') or diag $errors;

done_testing();
