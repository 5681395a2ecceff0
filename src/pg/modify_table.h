// Steers the executor's ModifyTable nodes from outside.
#pragma once

#include "pg/compat.h"
#include "pg/memory.h"

namespace seqcache::pg {

// Null for COPY's node.
inline const ModifyTable* plan_of(const ModifyTableState* node) {
    return reinterpret_cast<const ModifyTable*>(node->ps.plan);
}

// Visits the writing nodes of the plan whose top node is given.
template <typename Action>
void for_writing_nodes(PlanState* top, Action action) {
    if (IsA(top, ModifyTableState)) action(reinterpret_cast<ModifyTableState*>(top));
    for (PlanState* node : Each<PlanState>(top->state->es_auxmodifytables)) {
        if (node != top && IsA(node, ModifyTableState)) {
            action(reinterpret_cast<ModifyTableState*>(node));
        }
    }
}

// Mirrors fireBSTriggers for an INSERT.
inline void fire_before_statement(ModifyTableState* node) {
    node->fireBSTriggers = false;
    if (node->rootResultRelInfo->ri_TrigDesc == nullptr) return;
    ExecBSInsertTriggers(node->ps.state, node->rootResultRelInfo);
    if (plan_of(node)->onConflictAction == ONCONFLICT_UPDATE) {
        ExecBSUpdateTriggers(node->ps.state, node->rootResultRelInfo);
    }
}

// Has the server's own node write one row of an INSERT, and returns its RETURNING row, if any.
//
// Leans on ExecModifyTable, which keeps nothing between two calls and only asks its source for
// rows. It is shown a source that ends after this one. It then fires the AFTER STATEMENT triggers,
// so there must be none. After an error nobody looks at the plan again.
inline TupleTableSlot* modify_one_row(ModifyTableState* node, ExecProcNodeMtd stock,
                                      TupleTableSlot* row) {
    PlanState single;
    single.type = T_ResultState;
    single.chgParam = nullptr;
    single.ps_ResultTupleSlot = row;
    single.ExecProcNode = [](PlanState* self) {
        return std::exchange(self->ps_ResultTupleSlot, nullptr);
    };
    PlanState* source = std::exchange(outerPlanState(node), &single);
    TupleTableSlot* returned = stock(&node->ps);
    outerPlanState(node) = source;
    node->mt_done = false;
    return returned;
}

// For nodes that an error may have left in the middle of a call. Leans on InstrStartNode, which
// refuses a node whose timer is running, and which is called again when a plan is shut down.
inline void stop_timers_below(PlanState* node) {
    if (node->instrument == nullptr) return;
    constexpr auto stop = [](PlanState* below, void*) {
        if (below->instrument != nullptr) INSTR_TIME_SET_ZERO(below->instrument->starttime);
        stop_timers_below(below);
        return false;
    };
    if (IsA(node, CteScanState)) stop(reinterpret_cast<CteScanState*>(node)->cteplanstate, nullptr);
    walk_children(node, stop, nullptr);
}

// Keeps an object with a running plan, and calls its finish() once all of the plan's rows are
// written, before the first AFTER trigger.
//
// No hook comes at that moment. Leans on ExecPostprocessPlan, which just before it runs each node
// of a list to its end, and is the list's only reader. A node of our own comes last.
template <typename Owner>
class Epilogue {
  public:
    void add(EState* estate, Owner* owner) {
        node_.ps.type = T_ResultState;
        node_.ps.state = estate;
        node_.ps.ExecProcNode = [](PlanState* self) -> TupleTableSlot* {
            reinterpret_cast<Epilogue*>(self)->owner_->finish();
            return nullptr;
        };
        owner_ = owner;
        estate->es_auxmodifytables = lappend(estate->es_auxmodifytables, this);
    }

    static Owner& owner_in(const EState* estate) {
        return *static_cast<Epilogue*>(llast(estate->es_auxmodifytables))->owner_;
    }

  private:
    ResultState node_{};
    Owner* owner_ = nullptr;
};

}  // namespace seqcache::pg
