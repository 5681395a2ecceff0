# Logical decoding gives the changes that it gives on a server without the library.
use strict;
use warnings;

use Test::More;
use Workload qw(start_node sql tables_sql load load_sql contents);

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
for my $change ([ INSERT => 20_000 ], [ UPDATE => 2_000 ], [ DELETE => 1_000 ]) {
    my ($kind, $least) = @$change;
    cmp_ok(scalar(grep { /: $kind:/ } @$expected), '>', $least, "stock decodes each $kind");
}

# A small limit sends the batches through the decoder's spill files.
for my $memory (qw(64MB 64kB)) {
    my $node = start_node($memory, 'wal_level = logical', "logical_decoding_work_mem = $memory");
    is_deeply(decoded_changes($node, sub { load($node, 5_000) }),
        $expected, "same changes in the same order, decoded in $memory");
    $node->stop;
}

my @published = qw(keyed child totals_0 totals_1);
my $publisher = start_node('publisher', 'wal_level = logical');
my $subscriber = start_node('subscriber', 'wal_level = logical', "shared_preload_libraries = ''");
sql($_, tables_sql()) for $publisher, $subscriber;
sql($publisher, 'CREATE PUBLICATION loads FOR TABLE ' . join ', ', @published);
sql($subscriber, <<~"SQL");
    CREATE SUBSCRIPTION loads CONNECTION \$\$@{[ $publisher->connstr('postgres') ]}\$\$
        PUBLICATION loads WITH (copy_data = false)
    SQL
load($publisher, 5_000);
$publisher->wait_for_catchup('loads');
is(contents($subscriber, @published), contents($stock, @published), "a subscriber has stock's rows");

done_testing();
