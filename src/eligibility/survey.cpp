#include "eligibility/survey.h"

#include "eligibility/causes.h"
#include "eligibility/comparisons.h"
#include "pg/compat.h"
#include "pg/memory.h"

namespace seqcache::eligibility {
namespace {

template <typename T>
const T* as(const Plan* plan) {
    return reinterpret_cast<const T*>(plan);
}

bool passes_each_row(const Plan* plan) {
    return plan->qual == NIL &&
           (IsA(plan, ValuesScan) || IsA(plan, SubqueryScan) || IsA(plan, Result));
}

}  // namespace

// A WITH clause is listed there too, but runs only for the scans that read it.
Subplans initial_subplans(const Plan* plan) {
    Subplans subplans = 0;
    for (const auto* subplan : pg::Each<SubPlan>(plan->initPlan)) {
        if (subplan->subLinkType != CTE_SUBLINK) subplans |= subplan_bit(subplan->plan_id);
    }
    return subplans;
}

Effects effects_of_checks(const ModifyTable* node) {
    Effects effects = effects_of(node->returningLists);
    for (const List* options : pg::Each<List>(node->withCheckOptionLists)) {
        for (const auto* option : pg::Each<WithCheckOption>(options)) {
            effects.add(effects_of(option->qual));
        }
    }
    return effects;
}

Effects effects_of_actions(const ModifyTable* node) {
    Effects effects = effects_of(node->onConflictSet);
    effects.add(effects_of(node->onConflictWhere));
    effects.add(effects_of(pg::merge_join_conditions(node)));
    for (const List* actions : pg::Each<List>(node->mergeActionLists)) {
        for (const auto* action : pg::Each<MergeAction>(actions)) {
            effects.add(effects_of(action->qual));
            effects.add(effects_of(action->targetList));
        }
    }
    return effects;
}

void Survey::add_tree(const Plan* plan) {
    if (plan == nullptr) return;
    add(plan->targetlist);
    add_below_target_list(plan);
}

void Survey::add_trees(const List* plans) {
    for (const Plan* plan : pg::Each<Plan>(plans)) add_tree(plan);
}

void Survey::add_below_target_list(const Plan* plan) {
    check_stack_depth();
    const int calls_above = effects.sequence_calls;
    effects.subplans |= initial_subplans(plan);
    add(plan->qual);
    if (!add_scan(plan) && !add_upper_node(plan)) unknown_node = blame(plan);
    add_tree(plan->lefttree);
    add_tree(plan->righttree);
    if (effects.sequence_calls > calls_above && !passes_each_row(plan)) {
        effects.sequence_calls = std::max(effects.sequence_calls, kManySequenceCalls);
    }
}

void Survey::add_subplans(Subplans wanted, const Plan* excluded) {
    effects.subplans |= wanted;
    for (Subplans done = 0; done != effects.subplans;) {
        const Subplans next = effects.subplans & ~std::exchange(done, effects.subplans);
        int id = 0;
        for (const Plan* plan : pg::Each<Plan>(statement_->subplans)) {
            if ((subplan_bit(++id) & next) != 0 && plan != excluded) add_tree(plan);
        }
    }
}

Cause Survey::blame(const Plan* plan) const {
    if (IsA(plan, SampleScan)) return causes::kSample;
    if (IsA(plan, TableFuncScan)) return causes::kTableFunction;
    if (!IsA(plan, ForeignScan)) return causes::kUnknownNode;
    // A join that the other server does is known by its first table.
    const int first = bms_next_member(as<ForeignScan>(plan)->fs_relids, -1);
    return causes::kForeignSource.at(
        Place::relation(first > 0 ? rt_fetch(first, statement_->rtable)->relid : InvalidOid));
}

bool Survey::add_operators(const Oid* operators, int count) {
    for (int i = 0; i < count; i++) effects.add(user_code_of_operator(operators[i]));
    return true;
}

bool Survey::add_index(Oid index) {
    effects.add(user_code_of_index(index));
    return true;
}

// Only one of the lists is evaluated for a row.
bool Survey::add_values(const List* rows) {
    int most_calls = 0;
    for (const List* row : pg::Each<List>(rows)) {
        Effects own = effects_of(row);
        most_calls = std::max(most_calls, std::exchange(own.sequence_calls, 0));
        effects.add(own);
    }
    effects.sequence_calls += most_calls;
    return true;
}

bool Survey::add_scan(const Plan* plan) {
    switch (nodeTag(plan)) {
        case T_CteScan:
            reads_cte = true;
            effects.subplans |= subplan_bit(as<CteScan>(plan)->ctePlanId);
            return true;
        case T_SeqScan:
        case T_WorkTableScan:
        case T_NamedTuplestoreScan:
            return true;
        case T_IndexScan:
            return add_index(as<IndexScan>(plan)->indexid) &&
                   add(as<IndexScan>(plan)->indexqualorig, as<IndexScan>(plan)->indexorderbyorig);
        case T_IndexOnlyScan:
            return add_index(as<IndexOnlyScan>(plan)->indexid) &&
                   add(as<IndexOnlyScan>(plan)->indexqual, as<IndexOnlyScan>(plan)->indexorderby,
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

bool Survey::add_upper_node(const Plan* plan) {
    switch (nodeTag(plan)) {
        case T_ProjectSet:
        case T_RecursiveUnion:
        case T_Hash:
        case T_Material:
        case T_Group:
        case T_Unique:
        case T_SetOp:
        case T_Gather:
            return true;
        case T_LockRows:
            locks_rows = true;
            return true;
        case T_ModifyTable:
            writes = true;
            effects.add(effects_of_checks(as<ModifyTable>(plan)));
            effects.add(effects_of_actions(as<ModifyTable>(plan)));
            return true;
        case T_GatherMerge:
            return add_operators(as<GatherMerge>(plan)->sortOperators,
                                 as<GatherMerge>(plan)->numCols);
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

}  // namespace seqcache::eligibility
