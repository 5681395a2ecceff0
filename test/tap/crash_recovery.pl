# A server without the library recovers what the fast paths wrote.
use strict;
use warnings;

use Test::More;
use Workload qw(
  start_node sql tables_sql load load_sql contents check_structure recover_without_library
  start_pgbench);

# Without full-page writes, redo applies each record to the page as the checkpoint left it.
for my $full_page_writes (qw(on off)) {
    my $node = start_node("pages_$full_page_writes", "full_page_writes = $full_page_writes");
    sql($node, tables_sql());
    load($node, 10_000);
    sql($node, 'CHECKPOINT');
    load($node, 10_000);
    check_structure($node, 'before the crash');
    my $committed = contents($node);

    my $unfinished = $node->background_psql('postgres');
    $unfinished->query_safe('BEGIN;' . load_sql($node, 3_000) . 'SELECT pg_switch_wal()');
    recover_without_library($node);
    $unfinished->quit;

    is(contents($node), $committed, 'exactly the committed rows survive');
    check_structure($node, 'after recovery');
    sql($node, load_sql($node, 1_000));
    check_structure($node, 'after stock code wrote to the recovered pages');
    $node->stop;
}

my $node = start_node('busy');
sql($node, tables_sql() . 'CREATE TABLE receipts (n int)');
my $errors  = '';
my $writers = start_pgbench($node, <<~'SQL', \$errors, '--time=600');
    \set n random(3, 600)
    \set low random(1, 30000)
    BEGIN;
    INSERT INTO keyed (b) SELECT generate_series(1, :n);
    INSERT INTO child (parent_id, scattered, kind, note)
        SELECT 1 + g % 500, random() * 1e9, g % 5, random()::text FROM generate_series(1, :n) g;
    INSERT INTO totals (key, side, hits, parent_id)
        SELECT g, g % 2, 1, :n FROM generate_series(:low, :low + :n - 1) g
        ON CONFLICT (key, side) DO UPDATE SET hits = totals.hits + 1, parent_id = :n;
    INSERT INTO receipts VALUES (:n);
    COMMIT;
    SQL
for my $rows (20_000, 40_000) {
    sql($node, 'CHECKPOINT');
    ok( $node->poll_query_until(
            'postgres', "SELECT value > $rows FROM seqcache.stats WHERE counter = 'insert_rows'"),
        "concurrent writers batched $rows rows");
}
recover_without_library($node);
$writers->finish;
unlike($errors, qr/ERROR/, 'only the crash stopped the writers');

my $receipts = sql($node, 'SELECT sum(n) FROM receipts');
is(sql($node, "SELECT count(*) FROM $_"), $receipts, "$_ holds whole transactions only")
  for qw(keyed child);
is(sql($node, 'SELECT sum(hits) FROM totals'), $receipts, 'so do the upserts');
check_structure($node, 'after a crash amid concurrent writers');

done_testing();
