# Redo of each record gives the page that the fast path left in memory.
use strict;
use warnings;

use Test::More;
use Workload qw(
  start_node start_standby sql tables_sql load contents check_structure recover_without_library);

my $primary = start_node('primary', 'wal_consistency_checking = all');
my $standby = start_standby($primary);

sql($primary, tables_sql());
load($primary, 2_000) for 1, 2;
my $committed = contents($primary);

# A page that differs stops the server that replays it.
$primary->wait_for_catchup($standby);
is(contents($standby), $committed, 'the standby replayed every record');
check_structure($standby, 'on the standby');

recover_without_library($primary);
is(contents($primary), $committed, 'crash recovery replayed every record');
ok(!$_->log_contains(qr/inconsistent page/), 'no page differed on ' . $_->name)
  for $primary, $standby;

done_testing();
