# Tables that COPY FREEZE, CREATE TABLE AS and REFRESH have filled survive a crash, with their
# visibility maps, and reach a logical subscriber row by row.
use strict;
use warnings;

use Test::More;
use Workload qw(start_node sql run_on_fast_paths recover_without_library);

my $rows = <<~'SQL';
    SELECT g AS id, CASE WHEN g % 1000 = 0
        THEN (SELECT string_agg(md5((g + i)::text), '') FROM generate_series(1, 300) i)
        ELSE repeat('x', g % 90) END AS note
    FROM generate_series(1, 5000) g
    SQL
my $state = join '', map { <<~"SQL" } qw(made frozen shown);
    SELECT count(*), sum(hashtextextended(ctid || t::text, 0)), pg_visibility_map_summary('$_'),
           (SELECT count(*) FROM pg_check_frozen('$_')),
           (SELECT count(*) FROM verify_heapam('$_', check_toast => true))
    FROM $_ t;
    SQL

my %settings = (
    logical => [ 'wal_level = logical', 'wal_consistency_checking = all' ],
    synced  => [ 'wal_level = minimal', 'max_wal_senders = 0', 'wal_skip_threshold = 0' ],
    copied  => [ 'wal_level = minimal', 'max_wal_senders = 0', 'wal_skip_threshold = 1GB' ]);

for my $name (sort keys %settings) {
    my $node = start_node($name, @{ $settings{$name} });
    my $file = $node->basedir . '/rows.copy';
    sql($node, "CREATE EXTENSION pg_visibility; COPY ($rows) TO '$file'");
    sql($node, "SELECT pg_create_logical_replication_slot('s', 'test_decoding')")
      if $name eq 'logical';
    run_on_fast_paths($node, <<~"SQL", qw(create_table_rows copy_rows index_appends));
        CREATE TABLE made AS $rows;
        CREATE MATERIALIZED VIEW shown AS TABLE made;
        REFRESH MATERIALIZED VIEW shown;
        BEGIN;
        CREATE TABLE frozen (id int PRIMARY KEY, note text);
        COPY frozen FROM '$file' (FREEZE);
        COMMIT
        SQL
    my $committed = sql($node, $state);
    like($committed, qr/^5000\|\S+\|\(([1-9]\d*),\1\)\|0\|0$/mx, 'the COPY left frozen pages');

    if ($name eq 'logical') {
        is( sql($node, <<~'SQL'), '0|10000', 'each row is decoded, in order');
            WITH got AS (SELECT row_number() OVER (), data
                         FROM pg_logical_slot_get_changes('s', NULL, NULL)
                         WHERE data ~ '^table public.(made|frozen):')
            SELECT count(*) FILTER (WHERE data !~~ format(
                       '%%: INSERT: id[integer]:%s note[text]:%L', id, note)), count(*)
            FROM got JOIN made ON id = (row_number - 1) % 5000 + 1
            SQL
    }

    my $unfinished = $node->background_psql('postgres');
    $unfinished->query_safe(<<~"SQL");
        BEGIN; CREATE TABLE lost AS $rows;
        TRUNCATE frozen; COPY frozen FROM '$file' (FREEZE) WHERE id < 99; SELECT pg_switch_wal()
        SQL
    recover_without_library($node);
    $unfinished->quit;

    is(sql($node, $state), $committed, "$name: the committed rows and marks survive");
    is(sql($node, q{SELECT to_regclass('lost'), bt_index_parent_check('frozen_pkey', true)}),
        '|', 'the unfinished table is gone, and the index is sound');
    $node->stop;
}

done_testing();
