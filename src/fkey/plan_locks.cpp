#include "fkey/plan_locks.h"

#include "pg/plans.h"

namespace seqcache::fkey {
namespace {

struct Entry {
    Oid constraint;
    SPIPlanPtr query;  // null until it is needed
    int runs_put_off;
};

// As with stock's queries, an entry stays for the session.
Entry& entry_of(Oid constraint) {
    static HTAB* entries = nullptr;
    if (entries == nullptr) {
        HASHCTL control{};
        control.keysize = sizeof(Oid);
        control.entrysize = sizeof(Entry);
        entries = hash_create("seqcache parent queries", 16, &control, HASH_ELEM | HASH_BLOBS);
    }
    bool found = false;
    auto* entry = static_cast<Entry*>(hash_search(entries, &constraint, HASH_ENTER, &found));
    if (!found) *entry = {constraint, nullptr, 0};
    return *entry;
}

// Mirrors the query of RI_FKey_check.
SPIPlanPtr prepare(const ChildKey& child, Relation parent) {
    SPI_connect();
    const Definition definition = read_definition(child.constraint);
    StringInfo text = makeStringInfo();
    appendStringInfo(text, "SELECT 1 FROM %s x WHERE ",
                     quote_qualified_identifier(get_namespace_name(RelationGetNamespace(parent)),
                                                RelationGetRelationName(parent)));
    std::array<Oid, kMostColumns> types{};
    for (int i = 0; i < child.count; i++) {
        const FormData_pg_attribute* column =
            TupleDescAttr(RelationGetDescr(parent), definition.parent_columns[i] - 1);
        types[i] = get_atttype(definition.row.conrelid, definition.child_columns[i]);
        if (i > 0) appendStringInfoString(text, " AND ");
        generate_operator_clause(text, quote_identifier(NameStr(column->attname)), column->atttypid,
                                 definition.operators[i], psprintf("$%d", i + 1), types[i]);
    }
    appendStringInfoString(text, " FOR KEY SHARE OF x");
    SPIPlanPtr query = SPI_prepare(text->data, child.count, types.data());
    if (query == nullptr || SPI_keepplan(query) != 0) {
        elog(ERROR, "could not prepare the query of constraint %u", child.constraint);
    }
    SPI_finish();
    return query;
}

CachedPlanSource* source_of(SPIPlanPtr query) {
    return static_cast<CachedPlanSource*>(linitial(SPI_plan_get_plan_sources(query)));
}

// Mirrors choose_custom_plan.
bool keeps_to_custom_plans(const CachedPlanSource* source) {
    return plan_cache_mode == PLAN_CACHE_MODE_AUTO && source->num_custom_plans > kTrialPlans &&
           source->generic_cost >=
               source->total_custom_cost / static_cast<double>(source->num_custom_plans);
}

// The locks outlast the plan. Returns whether that was the generic one.
bool get_plan(CachedPlanSource* source, const KeyValues& values) {
    ParamListInfo parameters = makeParamList(source->num_params);
    for (int i = 0; i < source->num_params; i++) {
        parameters->params[i] = {values[i], false, PARAM_FLAG_CONST, source->param_types[i]};
    }
    CachedPlan* plan = GetCachedPlan(source, parameters, CurrentResourceOwner, nullptr);
    const bool is_generic = plan == source->gplan;
    ReleaseCachedPlan(plan, CurrentResourceOwner);
    return is_generic;
}

// One trial plan stands for all that were put off.
void make_up_for(int runs, SPIPlanPtr new_query, const KeyValues& values) {
    CachedPlanSource* source = source_of(new_query);
    get_plan(source, values);
    source->num_custom_plans *= runs;
    source->total_custom_cost *= runs;
}

}  // namespace

bool lock_as_planned(const ChildKey& child, Relation parent, const KeyValues& values) {
    // Without pruning, a plan for one key locks every partition too.
    const bool prunes = enable_partition_pruning;
    if (prunes && plan_cache_mode == PLAN_CACHE_MODE_FORCE_CUSTOM_PLAN) return true;
    Entry& entry = entry_of(child.root);
    SPIPlanPtr& query = entry.query;
    if (query != nullptr && !SPI_plan_is_valid(query)) SPI_freeplan(std::exchange(query, nullptr));
    // The trial plans lock nothing more than a probe does, and a session may end before the choice.
    if (prunes && query == nullptr && plan_cache_mode == PLAN_CACHE_MODE_AUTO &&
        entry.runs_put_off < kTrialPlans) {
        entry.runs_put_off++;
        return false;
    }
    if (prunes && query != nullptr && keeps_to_custom_plans(source_of(query))) return true;

    // After an error the server restores the user itself.
    Oid user = InvalidOid;
    int restrictions = 0;
    GetUserIdAndSecContext(&user, &restrictions);
    SetUserIdAndSecContext(parent->rd_rel->relowner,
                           restrictions | SECURITY_LOCAL_USERID_CHANGE | SECURITY_NOFORCE_RLS);
    if (query == nullptr) query = prepare(child, parent);
    if (entry.runs_put_off > 0) make_up_for(std::exchange(entry.runs_put_off, 0), query, values);
    const bool is_generic = get_plan(source_of(query), values);
    SetUserIdAndSecContext(user, restrictions);
    return is_generic || !prunes;
}

}  // namespace seqcache::fkey
