// The writer's front end for INSERT.
#pragma once

#include "pg/compat.h"

namespace seqcache::hooks {

// ExecutorRun for a statement that inserts: calls `run`, with the plan's top node batching its rows
// where that is safe, and with faster indexes and foreign-key triggers in any case.
void run_insert(ExecutorRun_hook_type run, QueryDesc* query, ScanDirection direction,
                uint64 count SEQCACHE_RUN_ONCE_PARAMETER);

// Whether an INSERT node is batched and why not, or null for any other node.
const char* explain_insert(PlanState* node);

}  // namespace seqcache::hooks
