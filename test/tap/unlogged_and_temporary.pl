# Unlogged and temporary tables take the fast paths and write no WAL for their pages.
use strict;
use warnings;

use Test::More;
use Workload qw(
  start_node sql tables_sql load load_sql run_on_fast_paths contents check_structure
  check_structure_sql recover_without_library);

my $node = start_node('node');
sql($node, 'CREATE EXTENSION pg_walinspect');

# Counts the records since :start that touch the session's tables, indexes or sequences.
my $mark_start = 'SELECT pg_switch_wal() AS start \gset' . "\n";
my $records    = <<~'SQL';
    SELECT pg_logical_emit_message(true, '', '') AS flushed \gset
    SELECT count(*)
    FROM pg_get_wal_records_info(:'start', pg_current_wal_flush_lsn()), pg_class
    WHERE relpersistence <> 'p' AND block_ref LIKE '%/' || relfilenode || ' fork main%';
    SQL
my $load = load_sql($node, 10_000, 'TEMPORARY');

is( run_on_fast_paths(
        $node,
        "SET temp_buffers = '800kB';"
          . tables_sql('TEMPORARY')
          . "$mark_start $load $load $records"
          . check_structure_sql()),
    "0\n16|0|0",
    'temporary tables larger than temp_buffers are sound and wrote no WAL');

sql($node, tables_sql('UNLOGGED'));
$load = load_sql($node, 10_000, 'UNLOGGED');
is(run_on_fast_paths($node, "$mark_start $load $records"), '0', 'unlogged tables wrote no WAL');
my $before = contents($node);
$node->restart;
is(contents($node), $before, 'unlogged rows survive a clean restart');
load($node, 5_000);
check_structure($node, 'in unlogged tables');

sql($node, 'ALTER TABLE keyed SET LOGGED');
run_on_fast_paths($node, 'INSERT INTO keyed (b) SELECT generate_series(1, 5000)', 'index_appends');
my $logged = sql($node, 'SELECT count(*) FROM keyed');
recover_without_library($node);
is(sql($node, 'SELECT count(*) FROM child'), '0',     'a crash empties an unlogged table');
is(sql($node, 'SELECT count(*) FROM keyed'), $logged, 'a table that was set logged survives');
check_structure($node, 'after the crash');

done_testing();
