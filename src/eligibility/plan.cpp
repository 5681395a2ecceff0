#include "eligibility/plan.h"

#include "eligibility/comparisons.h"
#include "pg/memory.h"

namespace seqcache::eligibility {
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
        const int calls_above = effects.sequence_calls;
        add(plan->qual);
        if (!add_scan(plan) && !add_upper_node(plan)) {
            decline = IsA(plan, LockRows)      ? Decline::RowLocks
                      : IsA(plan, ForeignScan) ? Decline::ForeignTable
                                               : Decline::UnusualSource;
        }
        add_tree(plan->lefttree);
        add_tree(plan->righttree);
        if (effects.sequence_calls > calls_above && !passes_each_row(plan)) {
            effects.sequence_calls = std::max(effects.sequence_calls, kManySequenceCalls);
        }
    }

    Effects effects;
    std::optional<Decline> decline;
    bool reads_cte = false;

  private:
    template <typename... Expressions>
    bool add(const Expressions*... expressions) {
        ((expressions != nullptr ? effects.add(effects_of(expressions)) : void()), ...);
        return true;
    }

    bool add_operators(const Oid* operators, int count) {
        effects.unknown |= !std::all_of(operators, operators + count, operator_runs_c);
        return true;
    }

    bool add_index(Oid index) {
        effects.unknown |= !index_compares_in_c(index);
        return true;
    }

    // Only one of the lists is evaluated for a row.
    bool add_values(const List* rows) {
        int most_calls = 0;
        for (const List* row : pg::Each<List>(rows)) {
            Effects own = effects_of(row);
            most_calls = std::max(most_calls, std::exchange(own.sequence_calls, 0));
            effects.add(own);
        }
        effects.sequence_calls += most_calls;
        return true;
    }

    static bool passes_each_row(const Plan* plan) {
        return plan->qual == NIL &&
               (IsA(plan, ValuesScan) || IsA(plan, SubqueryScan) || IsA(plan, Result));
    }

    bool add_scan(const Plan* plan) {
        switch (nodeTag(plan)) {
            case T_CteScan:
                reads_cte = true;
                return true;
            case T_SeqScan:
            case T_WorkTableScan:
            case T_NamedTuplestoreScan:
                return true;
            case T_IndexScan:
                return add_index(as<IndexScan>(plan)->indexid) &&
                       add(as<IndexScan>(plan)->indexqualorig,
                           as<IndexScan>(plan)->indexorderbyorig);
            case T_IndexOnlyScan:
                return add_index(as<IndexOnlyScan>(plan)->indexid) &&
                       add(as<IndexOnlyScan>(plan)->indexqual,
                           as<IndexOnlyScan>(plan)->indexorderby,
                           as<IndexOnlyScan>(plan)->recheckqual);
            case T_BitmapIndexScan:
                return add_index(as<BitmapIndexScan>(plan)->indexid) &&
                       add(as<BitmapIndexScan>(plan)->indexqualorig);
            case T_BitmapHeapScan:
                return add(as<BitmapHeapScan>(plan)->bitmapqualorig);
            case T_TidScan:
                return add(as<TidScan>(plan)->tidquals);
            case T_TidRangeScan:
                return add(as<TidRangeScan>(plan)->tidrangequals);
            case T_FunctionScan:
                return add(as<FunctionScan>(plan)->functions);
            case T_ValuesScan:
                return add_values(as<ValuesScan>(plan)->values_lists);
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
            case T_Group:
            case T_Unique:
            case T_SetOp:
                return true;
            case T_Sort:
            case T_IncrementalSort:
                return add_operators(as<Sort>(plan)->sortOperators, as<Sort>(plan)->numCols);
            case T_Agg:
                return add_operators(as<Agg>(plan)->grpOperators, as<Agg>(plan)->numCols);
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
                return add_operators(as<WindowAgg>(plan)->ordOperators,
                                     as<WindowAgg>(plan)->ordNumCols) &&
                       add(as<WindowAgg>(plan)->startOffset, as<WindowAgg>(plan)->endOffset,
                           as<WindowAgg>(plan)->runCondition);
            case T_Limit:
                return add(as<Limit>(plan)->limitOffset, as<Limit>(plan)->limitCount);
            case T_Append:
                add_trees(as<Append>(plan)->appendplans);
                return true;
            case T_MergeAppend:
                add_trees(as<MergeAppend>(plan)->mergeplans);
                return add_operators(as<MergeAppend>(plan)->sortOperators,
                                     as<MergeAppend>(plan)->numCols);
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

std::optional<int> listed_rows(const Plan* source) {
    if (IsA(source, Result) && source->lefttree == nullptr) return 1;
    if (IsA(source, ValuesScan)) return list_length(as<ValuesScan>(source)->values_lists);
    return std::nullopt;
}

std::optional<Decline> check_plan(const PlannedStmt* statement, Effects& source_effects) {
    const auto* insert = as<ModifyTable>(statement->planTree);
    for (const auto* entry : pg::Each<RangeTblEntry>(statement->rtable)) {
        // A sequence's row changes outside any snapshot.
        if (entry->relkind == RELKIND_SEQUENCE) return Decline::UnusualSource;
        // A scan may prune partitions for each row.
        if (entry->relkind == RELKIND_PARTITIONED_TABLE &&
            !partition_key_compares_in_c(entry->relid)) {
            return Decline::VolatileExpression;
        }
    }

    Survey survey;
    survey.add_trees(statement->subplans);
    if (survey.effects.sequence_calls > 0) survey.effects.sequence_calls = kManySequenceCalls;
    Effects late = late_effects(insert);
    // Stock cannot return these for most routed rows.
    if (late.header_fields &&
        rt_fetch(linitial_int(insert->resultRelations), statement->rtable)->relkind ==
            RELKIND_PARTITIONED_TABLE) {
        return Decline::UnusualSource;
    }
    // The source may have failed in that WITH clause, which then cannot run on for earlier rows.
    if (late.subquery && survey.reads_cte) return Decline::UnusualSource;
    if (late.subquery) late.add(survey.effects);
    survey.add_below_target_list(insert->plan.lefttree);
    if (survey.decline) return survey.decline;
    if (!late.none()) return Decline::VolatileExpression;
    source_effects = survey.effects;
    return std::nullopt;
}

}  // namespace seqcache::eligibility
