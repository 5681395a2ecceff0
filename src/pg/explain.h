// EXPLAIN (SEQCACHE), on the versions that let an extension add an option: 18 and later.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// `describe` returns the text to show under a plan node, or null.
void add_explain_option(const char* (*describe)(PlanState* node, PlanState* top));

}  // namespace seqcache::pg
