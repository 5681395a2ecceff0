// EXPLAIN (SEQCACHE), on the versions that let an extension add an option: 18 and later.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// What to show under a plan node.
struct Explanation {
    const char* verdict;  // null for nothing
    List* notes;          // of strings
};

void add_explain_option(Explanation (*describe)(PlanState* node, PlanState* top));

}  // namespace seqcache::pg
