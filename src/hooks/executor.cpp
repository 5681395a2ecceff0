#include "hooks/executor.h"

#include "btree/wrapper.h"
#include "hooks/insert.h"
#include "pg/explain.h"
#include "settings/settings.h"

namespace seqcache::hooks {
namespace {

ExecutorRun_hook_type next_run = nullptr;

void run(QueryDesc* query, ScanDirection direction, uint64 count SEQCACHE_RUN_ONCE_PARAMETER) {
    // A cursor comes here for each fetch.
    if (!query->already_executed && is_on(settings.btree_lookups)) {
        btree::wrap_scanned_indexes(query->planstate);
    }
    if (query->operation == CMD_INSERT || query->operation == CMD_MERGE ||
        query->plannedstmt->hasModifyingCTE) {
        run_insert(next_run, query, direction, count SEQCACHE_RUN_ONCE_ARGUMENT);
    } else {
        next_run(query, direction, count SEQCACHE_RUN_ONCE_ARGUMENT);
    }
}

}  // namespace

void install_executor_hook() {
    pg::add_explain_option(explain_insert);
    next_run = ExecutorRun_hook != nullptr ? ExecutorRun_hook : standard_ExecutorRun;
    ExecutorRun_hook = run;
}

}  // namespace seqcache::hooks
