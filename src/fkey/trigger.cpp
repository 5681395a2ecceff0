#include "fkey/trigger.h"

#include "fkey/deferred.h"
#include "fkey/queued_check.h"
#include "pg/trigger_tables.h"
#include "pg/triggers.h"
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

bool is_any_check(const Trigger& trigger) {
    return is_check_trigger(trigger) || is_update_check_trigger(trigger);
}

// A partition's checks need a state of their own. An UPDATE opens partitions that it does not
// write, and stock makes no state for those, nor where the keys stay as they are.
bool is_worth_a_state(const ResultRelInfo* partition, const EState* estate) {
    constexpr uint64 kFewestUpdates = 8;
    const pg::Triggers triggers(partition->ri_TrigDesc);
    return std::any_of(
               triggers.begin(), triggers.end(),
               [](const Trigger& one) { return is_any_check(one) && !one.tginitdeferred; }) &&
           (pg::has_routed_rows(partition) ||
            (pg::has_updated_rows(partition) &&
             rows_written(estate).value_or(kFewestUpdates) >= kFewestUpdates));
}

// Leans on ExecCallTriggerFunc, which looks a function up only if its entry is empty.
void fill_in_functions(ResultRelInfo* table, EState* estate) {
    FmgrInfo* function = table->ri_TrigFunctions;
    for (const Trigger& trigger : pg::Triggers(table->ri_TrigDesc)) {
        if (is_any_check(trigger)) {
            function->fn_addr = seqcache_check_foreign_key;
            function->fn_oid = trigger.tgfoid;
            function->fn_stats = TRACK_FUNC_ALL;  // never tracked, like the server's own
            function->fn_mcxt = estate->es_query_cxt;
        }
        function++;
    }
}

}  // namespace

void replace_key_checks(ResultRelInfo* table, EState* estate) {
    if (table->ri_TrigDesc == nullptr || !is_on(settings.foreign_keys)) return;
    if (table->ri_RootResultRelInfo == nullptr) {
        fill_in_functions(table, estate);
    } else if (is_worth_a_state(table, estate)) {
        fill_in_functions(pg::firing_state(table, estate), estate);
    }
    const pg::Triggers triggers(table->ri_TrigDesc);
    if (may_insert(estate) && std::any_of(triggers.begin(), triggers.end(), [](const Trigger& one) {
            return one.tgdeferrable && is_check_trigger(one);
        })) {
        redirect_deferred_checks(table->ri_RelationDesc, rows_written(estate));
    }
}

}  // namespace seqcache::fkey
