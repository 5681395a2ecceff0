#include "writer/source.h"

namespace seqcache::writer {
namespace {

// Whether a node evaluates its target list through ps_ProjInfo, exactly once for each row that it
// returns. ProjectSet does not: it evaluates the list once more at the end of each set.
bool projects_each_row(const PlanState* node) {
    switch (nodeTag(node->plan)) {
        case T_Result:
        case T_SubqueryScan:
        case T_ValuesScan:
        case T_FunctionScan:
        case T_SeqScan:
        case T_IndexScan:
        case T_IndexOnlyScan:
        case T_BitmapHeapScan:
        case T_CteScan:
        case T_NamedTuplestoreScan:
        case T_NestLoop:
        case T_MergeJoin:
        case T_HashJoin:
            return node->ps_ProjInfo != nullptr;
        default:
            return false;
    }
}

// Stock raises an error unless this holds.
bool fits_column(const TargetEntry* entry, const FormData_pg_attribute* column) {
    const auto* constant = reinterpret_cast<const Const*>(entry->expr);
    const bool is_null = IsA(constant, Const) && constant->constisnull;
    return !entry->resjunk &&
           (column->attisdropped || column->attgenerated != 0
                ? is_null
                : exprType(reinterpret_cast<Node*>(entry->expr)) == column->atttypid);
}

}  // namespace

std::optional<Decline> Source::check(TupleDesc table, Effects below) {
    const List* entries = node_->plan->targetlist;
    if (list_length(entries) != table->natts) return Decline::UnusualSource;
    int column = 0;
    for (const auto* entry : pg::Each<TargetEntry>(entries)) {
        if (!fits_column(entry, TupleDescAttr(table, column))) return Decline::UnusualSource;
        ids_.consider(column++, entry->expr);
    }
    ids_.consider(below);
    // A second projection would set up its subplans a second time.
    const bool can_rebuild = projects_each_row(node_) && node_->subPlan == NIL;
    return ids_.settle(can_rebuild) ? std::nullopt : std::optional(Decline::VolatileExpression);
}

void Source::start() {
    if (ids_.columns().empty()) return;
    List* entries = list_copy(node_->plan->targetlist);
    for (const IdColumn& id : ids_.columns()) {
        Const* null = makeConst(INT4OID, -1, InvalidOid, sizeof(int32), 0, true, true);
        lfirst(list_nth_cell(entries, id.column)) =
            makeTargetEntry(&null->xpr, static_cast<AttrNumber>(id.column + 1), nullptr, false);
    }
    const ProjectionInfo* old = node_->ps_ProjInfo;
    node_->ps_ProjInfo = ExecBuildProjectionInfo(entries, old->pi_exprContext,
                                                 old->pi_state.resultslot, node_, node_->scandesc);
}

bool Source::fill(Batch& batch, const RowFormat& format) {
    while (!batch.is_full()) {
        TupleTableSlot* slot = ExecProcNode(node_);
        if (TupIsNull(slot)) return false;
        slot_getallattrs(slot);
        format.copy_values(batch.add(format), slot, batch.arena);
    }
    return true;
}

}  // namespace seqcache::writer
