// One timed run of a statement, in a subtransaction that is rolled back.
#pragma once

#include "compare/verdicts.h"

namespace seqcache::compare {

struct Run {
    double milliseconds = 0;  // from parsing to the last deferred check
    uint64 wal_bytes = 0;
    uint64 rows = 0;
    int64 fast_entries = 0;  // btree entries that stock code did not add
    uint64 levels = 0;  // a digest of the levels and reasons counted, nested statements' included
};

// Runs the statement with seqcache.enabled as given. Its error is raised after the rollback.
// Putting verdicts into words takes time, so a run whose time counts asks for none.
Run run_and_roll_back(const char* text, bool enabled, Verdicts* verdicts = nullptr);

bool is_running();

}  // namespace seqcache::compare
