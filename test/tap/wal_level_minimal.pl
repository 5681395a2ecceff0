# With wal_level = minimal, files made in the loading transaction skip WAL and still survive.
use strict;
use warnings;

use Test::More;
use Workload qw(
  start_node sql tables_sql load load_sql run_on_fast_paths contents check_structure
  recover_without_library);

my %new_files = (
    created   => 'DROP TABLE keyed, parent, child, totals, tagged, model;' . tables_sql(),
    truncated => 'TRUNCATE keyed, child, totals RESTART IDENTITY;',
    reindexed => 'REINDEX TABLE keyed; REINDEX TABLE child;',
    restored  => 'SAVEPOINT s; TRUNCATE keyed, child;'
      . 'INSERT INTO keyed (b) SELECT generate_series(1, 2000); ROLLBACK TO s;');

# At commit, a file above the threshold is synced and one below it is copied into WAL.
for my $threshold (qw(0 1GB)) {
    for my $how (sort keys %new_files) {
        my $node = start_node(
            "${how}_$threshold",   'wal_level = minimal',
            'max_wal_senders = 0', "wal_skip_threshold = $threshold");
        sql($node, tables_sql());
        load($node, 1_000);
        run_on_fast_paths($node, "BEGIN; $new_files{$how}" . load_sql($node, 3_000) . 'COMMIT');
        load($node, 1_000);
        my $committed = contents($node);

        recover_without_library($node);
        is(contents($node), $committed, "rows of $how tables survive, threshold $threshold");
        check_structure($node, 'after recovery');
        $node->stop;
    }
}

done_testing();
