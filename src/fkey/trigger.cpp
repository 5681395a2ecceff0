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

}  // namespace

void speed_up_triggers(ResultRelInfo* table, EState* estate) {
    const TriggerDesc* triggers = table->ri_TrigDesc;
    if (triggers == nullptr || !is_on(settings.foreign_keys)) return;
    bool deferrable = false;
    for (int i = 0; i < triggers->numtriggers; i++) {
        const Trigger& trigger = triggers->triggers[i];
        if (!is_check_trigger(trigger)) continue;
        // The server looks a trigger's function up only if the statement has not done so yet.
        FmgrInfo* function = &table->ri_TrigFunctions[i];
        function->fn_addr = seqcache_check_foreign_key;
        function->fn_oid = trigger.tgfoid;
        function->fn_stats = TRACK_FUNC_ALL;  // never tracked, like the server's own
        function->fn_mcxt = estate->es_query_cxt;
        deferrable = deferrable || trigger.tgdeferrable;
    }
    if (deferrable) redirect_deferred_checks(table->ri_RelationDesc, rows_written(estate));
}

}  // namespace seqcache::fkey
