#include "fkey/trigger.h"

#include "fkey/deferred.h"
#include "fkey/queued_check.h"
#include "settings/settings.h"

namespace seqcache::fkey {
namespace {

// As far as the executor has counted them.
std::optional<uint64> rows_written(const EState* estate) {
    const PlannedStmt* statement = estate->es_plannedstmt;
    if (statement == nullptr || statement->hasModifyingCTE || !statement->canSetTag) {
        return std::nullopt;
    }
    return estate->es_processed;
}

// Rows that an UPDATE moves to another partition do not count. COPY has no plan.
bool may_insert(const EState* estate) {
    const PlannedStmt* statement = estate->es_plannedstmt;
    return statement == nullptr || statement->hasModifyingCTE ||
           statement->commandType == CMD_INSERT || statement->commandType == CMD_MERGE;
}

}  // namespace

void speed_up_triggers(ResultRelInfo* table, EState* estate) {
    const TriggerDesc* triggers = table->ri_TrigDesc;
    if (triggers == nullptr || !is_on(settings.foreign_keys)) return;
    bool deferrable = false;
    for (int i = 0; i < triggers->numtriggers; i++) {
        const Trigger& trigger = triggers->triggers[i];
        const bool after_insert = is_check_trigger(trigger);
        if (!after_insert && !is_update_check_trigger(trigger)) continue;
        // Leans on ExecCallTriggerFunc, which looks a function up only if this entry is empty.
        FmgrInfo* function = &table->ri_TrigFunctions[i];
        function->fn_addr = seqcache_check_foreign_key;
        function->fn_oid = trigger.tgfoid;
        function->fn_stats = TRACK_FUNC_ALL;  // never tracked, like the server's own
        function->fn_mcxt = estate->es_query_cxt;
        deferrable = deferrable || (after_insert && trigger.tgdeferrable);
    }
    if (deferrable && may_insert(estate)) {
        redirect_deferred_checks(table->ri_RelationDesc, rows_written(estate));
    }
}

}  // namespace seqcache::fkey
