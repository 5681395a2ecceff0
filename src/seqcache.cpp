// Loads the library: settings and hooks.
#include "btree/wrapper.h"
#include "counters/counters.h"
#include "fkey/deferred.h"

#include "hooks/copy.h"
#include "hooks/insert.h"
#include "pg/catalog.h"
#include "pg/explain.h"
#include "sequence/pins.h"
#include "settings/settings.h"

SEQCACHE_EXPORT_BEGIN
PG_MODULE_MAGIC;
void _PG_init();  // NOLINT: the server chooses this name
SEQCACHE_EXPORT_END

namespace seqcache {
namespace {

ExecutorRun_hook_type next_run = nullptr;
ProcessUtility_hook_type next_utility = nullptr;

void run(QueryDesc* query, ScanDirection direction, uint64 count SEQCACHE_RUN_ONCE_PARAMETER) {
    // A cursor comes here for each fetch.
    if (!query->already_executed && is_on(settings.btree_lookups)) {
        btree::wrap_scanned_indexes(query->planstate);
    }
    if (query->operation == CMD_INSERT || query->operation == CMD_MERGE ||
        query->plannedstmt->hasModifyingCTE) {
        hooks::run_insert(next_run, query, direction, count SEQCACHE_RUN_ONCE_ARGUMENT);
    } else {
        next_run(query, direction, count SEQCACHE_RUN_ONCE_ARGUMENT);
    }
}

void process_utility(PlannedStmt* planned, const char* text, bool read_only_tree,
                     ProcessUtilityContext context, ParamListInfo parameters,
                     QueryEnvironment* environment, DestReceiver* receiver,
                     QueryCompletion* completion) {
    const Node* statement = planned->utilityStmt;
    const auto* copy = reinterpret_cast<const CopyStmt*>(statement);
    if (IsA(statement, CopyStmt) && copy->is_from) {
        if (const std::optional<uint64> rows = hooks::try_copy(copy, text)) {
            if (completion != nullptr) SetQueryCompletion(completion, CMDTAG_COPY, *rows);
            CommandCounterIncrement();
            return;
        }
    }
    next_utility(planned, text, read_only_tree, context, parameters, environment, receiver,
                 completion);
}

}  // namespace
}  // namespace seqcache

void _PG_init() {
    using namespace seqcache;
    define_settings();
    counters::install();
    pg::watch_catalogs();
    pg::add_explain_option(hooks::explain_insert);
    sequence::install_pins();
    fkey::install_deferred_checks();

    next_run = ExecutorRun_hook != nullptr ? ExecutorRun_hook : standard_ExecutorRun;
    ExecutorRun_hook = run;
    if (ProcessUtility_hook != nullptr) hooks::leave_copy_to_earlier_hook();
    next_utility = ProcessUtility_hook != nullptr ? ProcessUtility_hook : standard_ProcessUtility;
    ProcessUtility_hook = process_utility;
}
