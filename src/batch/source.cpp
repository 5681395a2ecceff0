#include "batch/source.h"

#include "batch/values.h"
#include "uuid/random.h"

namespace seqcache::batch {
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

}  // namespace

Source::Source(PlanState* node, eligibility::Effects below) : node_(node) {
    int column = 0;
    for (const auto* entry : pg::Each<TargetEntry>(node->plan->targetlist)) {
        ids_.consider(column++, entry->expr);
    }
    ids_.consider(below);
    // A second projection would set up its subplans a second time.
    ids_.choose_source(projects_each_row(node) && node->subPlan == NIL);

    // Most INSERTs end in a node that only rearranges the columns of a subquery or a VALUES list.
    reads_input_ = (IsA(node, SubqueryScanState) || IsA(node, ValuesScanState)) &&
                   node->qual == nullptr && node->instrument == nullptr && node->subPlan == NIL;
    if (!(reads_input_ && find_plain_columns()) && !ids_.columns().empty())
        take_ids_out_of_projection();
    uuid::draw_ahead_for(node);
}

std::optional<Source::PlainColumn> Source::as_plain_column(const Expr* expression) {
    if (IsA(expression, Const)) {
        const auto* constant = reinterpret_cast<const Const*>(expression);
        return PlainColumn{-1, false, constant->constisnull, constant->constvalue};
    }
    const auto* call = reinterpret_cast<const FuncExpr*>(expression);
    const bool widens = IsA(call, FuncExpr) && call->funcid == F_INT8_INT4;
    const auto* column = static_cast<const Var*>(widens ? linitial(call->args) : expression);
    if (!IsA(column, Var) || column->varattno <= 0) return std::nullopt;
    return PlainColumn{column->varattno - 1, widens, false, 0};
}

bool Source::find_plain_columns() {
    plain_columns_.make_room_for(list_length(node_->plan->targetlist));
    for (const auto* entry : pg::Each<TargetEntry>(node_->plan->targetlist)) {
        const std::optional<PlainColumn> plain = ids_.has_column(plain_columns_.size())
                                                     ? PlainColumn{-1, false, true, 0}
                                                     : as_plain_column(entry->expr);
        if (!plain) {
            plain_columns_.clear();
            return false;
        }
        plain_columns_.push_back(*plain);
    }
    return true;
}

void Source::take_ids_out_of_projection() {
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

TupleTableSlot* Source::next_input() const {
    return IsA(node_, ValuesScanState)
               ? next_values_row(reinterpret_cast<ValuesScanState*>(node_))
               : ExecProcNode(reinterpret_cast<SubqueryScanState*>(node_)->subplan);
}

TupleTableSlot* Source::next_projected() const {
    if (!reads_input_) return ExecProcNode(node_);
    TupleTableSlot* input = next_input();
    if (TupIsNull(input) || node_->ps_ProjInfo == nullptr) return input;
    ResetExprContext(node_->ps_ExprContext);
    node_->ps_ExprContext->ecxt_scantuple = input;
    return ExecProject(node_->ps_ProjInfo);
}

bool Source::read_plain(Row& row) const {
    TupleTableSlot* slot = next_input();
    if (TupIsNull(slot)) return false;
    slot_getallattrs(slot);
    Datum* value = row.values();
    bool* is_null = row.nulls();
    for (const PlainColumn& plain : plain_columns_) {
        const Datum datum = plain.input < 0 ? plain.constant : slot->tts_values[plain.input];
        *value++ = plain.widens ? Int64GetDatum(DatumGetInt32(datum)) : datum;
        *is_null++ = plain.input < 0 ? plain.is_null : slot->tts_isnull[plain.input];
    }
    return true;
}

// The projection stores a NULL for each id, in column order. So after an error this shows whether
// it had got that far.
bool& Source::projected_null(const IdColumn& id) const {
    return node_->ps_ProjInfo->pi_state.resultslot->tts_isnull[id.column];
}

bool Source::read_projected(Row& row, const RowFormat& format) const {
    for (const IdColumn& id : ids_.columns()) projected_null(id) = false;
    TupleTableSlot* slot = next_projected();
    if (TupIsNull(slot)) return false;
    slot_getallattrs(slot);
    format.take_values(row, slot);
    return true;
}

bool Source::fill(Batch& batch, const RowFormat& format) {
    if (!plain_columns_.empty())
        return batch.fill(format, [&](Row& row) { return read_plain(row); });
    return batch.fill(format, [&](Row& row) { return read_projected(row, format); });
}

void Source::draw_for_failed_row() const {
    for (const IdColumn& id : ids_.columns()) {
        if (plain_columns_.empty() && projected_null(id)) Ids::draw_one(id);
    }
}

}  // namespace seqcache::batch
