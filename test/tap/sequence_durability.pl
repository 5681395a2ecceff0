# No value that a committed transaction drew is handed out again after a crash or a failover.
use strict;
use warnings;

use Test::More;
use Workload qw(start_node start_standby sql run_on_fast_paths recover_without_library);

# Each statement prints the value farthest from zero that it drew from the sequence SEQ.
my %draws = (
    few    => q{SELECT max(abs(seqcache.nextval('SEQ'))) FROM generate_series(1, 5)},
    many   => q{SELECT max(abs(seqcache.nextval('SEQ'))) FROM generate_series(1, 1000)},
    set    => q{SELECT max(abs(v)) FROM seqcache.nextvals('SEQ', 1000) v},
    insert => q{INSERT INTO ids SELECT nextval('SEQ') FROM generate_series(1, 5000);
                SELECT abs(currval('SEQ'))});

# Each case has a server of its own, since a later commit would flush an earlier one's WAL.
for my $how (sort keys %draws) {
    my $primary = start_node($how);
    my $standby = start_standby($primary);
    sql($primary, <<~'SQL');
        CREATE TABLE ids (id bigint);
        CREATE SEQUENCE up;
        CREATE SEQUENCE down INCREMENT -7;
        SQL

    # The checkpoint puts the record that logged values ahead before the start of redo.
    my ($up, $down) = map { $draws{$how} =~ s/SEQ/$_/gr } qw(up down);
    my $output =
      run_on_fast_paths($primary, "$up; $down; CHECKPOINT; $down; $up", 'sequence_values');
    my %drawn;
    @drawn{qw(down up)} = (split /\n/, $output)[ -2, -1 ];

    $primary->wait_for_catchup($standby, 'replay', $primary->lsn('flush'));
    $standby->promote;
    recover_without_library($primary);

    for my $node ($primary, $standby) {
        cmp_ok(sql($node, "SELECT abs(nextval('$_'))"),
            '>', $drawn{$_}, "sequence $_ repeats nothing on " . $node->name)
          for qw(up down);
        $node->stop;
    }
}

done_testing();
