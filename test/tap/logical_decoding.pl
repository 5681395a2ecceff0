# Logical decoding gives the changes that it gives on a server without the library.
use strict;
use warnings;

use Test::More;
use Workload qw(start_node sql tables_sql load load_sql);

sub decoded_changes {
    my ($node, $load) = @_;
    sql($node, tables_sql() . "SELECT pg_create_logical_replication_slot('s', 'test_decoding')");
    $load->();
    sql($node, 'BEGIN;' . load_sql($node, 1_000) . 'ROLLBACK');
    return [ split /\n/, sql($node, <<~'SQL') ];
        SELECT data FROM pg_logical_slot_get_changes(
            's', NULL, NULL, 'include-xids', 'off', 'skip-empty-xacts', 'on')
        SQL
}

my $stock    = start_node('stock', 'wal_level = logical', "shared_preload_libraries = ''");
my $expected = decoded_changes($stock, sub { sql($stock, load_sql($stock, 5_000)) });
cmp_ok(scalar(grep { /INSERT/ } @$expected), '>', 20_000, 'stock decodes the load');

# A small limit sends the batches through the decoder's spill files.
for my $memory (qw(64MB 64kB)) {
    my $node = start_node($memory, 'wal_level = logical', "logical_decoding_work_mem = $memory");
    is_deeply(decoded_changes($node, sub { load($node, 5_000) }),
        $expected, "same changes in the same order, decoded in $memory");
    $node->stop;
}

done_testing();
