// One timed run of a statement, in a subtransaction that is rolled back.
#pragma once

#include "compare/verdicts.h"

namespace seqcache::compare {

struct Run {
    double milliseconds = 0;  // from parsing to the last deferred check
    uint64 wal_bytes = 0;
    uint64 rows = 0;
    int64 fast_entries = 0;  // btree entries that stock code did not add
    Verdicts verdicts;
};

// Runs the statement with seqcache.enabled as given. Its error is raised after the rollback.
Run run_and_roll_back(const char* text, bool enabled);

bool is_running();

}  // namespace seqcache::compare
