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

# Only the draw's own commit may flush its WAL: no later case's, and not the WAL writer.
for my $how (sort keys %draws) {
    my $primary = start_node($how, 'wal_writer_delay = 10s');
    my $standby = start_standby($primary);
    sql($primary, <<~'SQL');
        CREATE EXTENSION pageinspect;
        CREATE TABLE ids (id bigint);
        CREATE SEQUENCE up;
        CREATE SEQUENCE down INCREMENT -7;
        SQL

    # The checkpoint puts the record that logged values ahead before the start of redo.
    my ($up, $down) = map { $draws{$how} =~ s/SEQ/$_/gr } qw(up down);
    my $output = run_on_fast_paths($primary, <<~"SQL", 'sequence_values');
        $up; $down; CHECKPOINT; $down; $up;
        SELECT lsn <= pg_current_wal_flush_lsn() FROM page_header(get_raw_page('up', 0))
        SQL
    my (%drawn, $flushed);
    (@drawn{qw(down up)}, $flushed) = (split /\n/, $output)[ -3 .. -1 ];
    is($flushed, 't', "the commit flushed the record of the draw ($how)");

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
