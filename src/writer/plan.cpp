#include "writer/plan.h"

#include "pg/memory.h"

namespace seqcache::writer {
namespace {

template <typename T>
const T* as(const Plan* plan) {
    return reinterpret_cast<const T*>(plan);
}

// Adds up the effects of plan trees. A node that it does not know is a reason to decline.
class Survey {
  public:
    void add_tree(const Plan* plan) {
        if (plan == nullptr) return;
        add(plan->targetlist);
        add_below_target_list(plan);
    }

    void add_trees(const List* plans) {
        for (const Plan* plan : pg::Each<Plan>(plans)) add_tree(plan);
    }

    void add_below_target_list(const Plan* plan) {
        check_stack_depth();
        add(plan->qual);
        if (!add_scan(plan) && !add_upper_node(plan)) {
            decline = IsA(plan, LockRows)      ? Decline::RowLocks
                      : IsA(plan, ForeignScan) ? Decline::ForeignTable
                                               : Decline::UnusualSource;
        }
        add_tree(plan->lefttree);
        add_tree(plan->righttree);
    }

    Effects effects;
    std::optional<Decline> decline;

  private:
    template <typename... Expressions>
    bool add(const Expressions*... expressions) {
        ((expressions != nullptr ? effects.add(effects_of(expressions)) : void()), ...);
        return true;
    }

    bool add_scan(const Plan* plan) {
        switch (nodeTag(plan)) {
            case T_SeqScan:
            case T_CteScan:
            case T_WorkTableScan:
            case T_NamedTuplestoreScan:
                return true;
            case T_IndexScan:
                return add(as<IndexScan>(plan)->indexqualorig,
                           as<IndexScan>(plan)->indexorderbyorig);
            case T_IndexOnlyScan:
                return add(as<IndexOnlyScan>(plan)->indexqual,
                           as<IndexOnlyScan>(plan)->indexorderby,
                           as<IndexOnlyScan>(plan)->recheckqual);
            case T_BitmapIndexScan:
                return add(as<BitmapIndexScan>(plan)->indexqualorig);
            case T_BitmapHeapScan:
                return add(as<BitmapHeapScan>(plan)->bitmapqualorig);
            case T_TidScan:
                return add(as<TidScan>(plan)->tidquals);
            case T_TidRangeScan:
                return add(as<TidRangeScan>(plan)->tidrangequals);
            case T_FunctionScan:
                return add(as<FunctionScan>(plan)->functions);
            case T_ValuesScan:
                return add(as<ValuesScan>(plan)->values_lists);
            case T_SubqueryScan:
                add_tree(as<SubqueryScan>(plan)->subplan);
                return true;
            default:
                return false;
        }
    }

    bool add_upper_node(const Plan* plan) {
        switch (nodeTag(plan)) {
            case T_ProjectSet:
            case T_RecursiveUnion:
            case T_Hash:
            case T_Material:
            case T_Sort:
            case T_IncrementalSort:
            case T_Group:
            case T_Agg:
            case T_Unique:
            case T_SetOp:
                return true;
            case T_Result:
                return add(as<Result>(plan)->resconstantqual);
            case T_NestLoop:
                return add(as<Join>(plan)->joinqual);
            case T_MergeJoin:
                return add(as<Join>(plan)->joinqual, as<MergeJoin>(plan)->mergeclauses);
            case T_HashJoin:
                return add(as<Join>(plan)->joinqual, as<HashJoin>(plan)->hashclauses);
            case T_Memoize:
                return add(as<Memoize>(plan)->param_exprs);
            case T_WindowAgg:
                return add(as<WindowAgg>(plan)->startOffset, as<WindowAgg>(plan)->endOffset,
                           as<WindowAgg>(plan)->runCondition);
            case T_Limit:
                return add(as<Limit>(plan)->limitOffset, as<Limit>(plan)->limitCount);
            case T_Append:
                add_trees(as<Append>(plan)->appendplans);
                return true;
            case T_MergeAppend:
                add_trees(as<MergeAppend>(plan)->mergeplans);
                return true;
            case T_BitmapAnd:
                add_trees(as<BitmapAnd>(plan)->bitmapplans);
                return true;
            case T_BitmapOr:
                add_trees(as<BitmapOr>(plan)->bitmapplans);
                return true;
            default:
                return false;
        }
    }
};

// RETURNING, policies and check options run only after a whole batch has left the source.
Effects late_effects(const ModifyTable* insert) {
    Effects effects = effects_of(insert->returningLists);
    for (const List* options : pg::Each<List>(insert->withCheckOptionLists)) {
        for (const auto* option : pg::Each<WithCheckOption>(options)) {
            effects.add(effects_of(option->qual));
        }
    }
    return effects;
}

}  // namespace

bool has_few_rows(const Plan* source) {
    constexpr int kFewest = 3;
    return (IsA(source, Result) && source->lefttree == nullptr) ||
           (IsA(source, ValuesScan) && list_length(as<ValuesScan>(source)->values_lists) < kFewest);
}

std::optional<Decline> check_plan(const PlannedStmt* statement, Effects& source_effects) {
    const auto* insert = as<ModifyTable>(statement->planTree);
    if (insert->onConflictAction == ONCONFLICT_UPDATE) return Decline::OnConflictUpdate;
    // A sequence's row changes outside any snapshot.
    for (const auto* entry : pg::Each<RangeTblEntry>(statement->rtable)) {
        if (entry->relkind == RELKIND_SEQUENCE) return Decline::UnusualSource;
    }

    Survey survey;
    survey.add_trees(statement->subplans);
    Effects late = late_effects(insert);
    // Stock cannot return these for most routed rows.
    if (late.header_fields &&
        rt_fetch(linitial_int(insert->resultRelations), statement->rtable)->relkind ==
            RELKIND_PARTITIONED_TABLE) {
        return Decline::UnusualSource;
    }
    if (late.subquery) late.add(survey.effects);
    survey.add_below_target_list(insert->plan.lefttree);
    if (survey.decline) return survey.decline;
    if (!late.none()) return Decline::VolatileExpression;
    source_effects = survey.effects;
    return std::nullopt;
}

}  // namespace seqcache::writer
