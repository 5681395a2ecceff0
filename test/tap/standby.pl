# A standby without the library replays, serves and takes over what the fast paths wrote.
use strict;
use warnings;

use Test::More;
use Workload qw(start_node start_standby sql tables_sql load load_sql contents check_structure);

my $primary = start_node('primary');
my $standby = start_standby($primary);
is(sql($standby, 'SHOW shared_preload_libraries'), '', 'the standby has no library');

sql($primary, tables_sql());
for my $round (1, 2) {
    load($primary, 10_000);
    sql($primary, 'CHECKPOINT');
    $primary->wait_for_catchup($standby);
    is(contents($standby), contents($primary), "the standby has the rows of load $round");
    check_structure($standby, 'on the standby');
}
check_structure($primary, 'on the primary');

$primary->stop('immediate');
$standby->promote;
check_structure($standby, 'after promotion');
sql($standby, load_sql($standby, 1_000));
check_structure($standby, 'after stock code wrote to the promoted server');

done_testing();
