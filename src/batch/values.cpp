// Mirrors ValuesNext and ExecEvalParamExtern.
#include "batch/values.h"

#include "pg/memory.h"

namespace seqcache::batch {
namespace {

// A client's parameter. PL/pgSQL supplies its variables through hooks instead.
const ParamExternData* plain_parameter(const Expr* item, const ParamListInfoData* given) {
    const auto* parameter = reinterpret_cast<const Param*>(item);
    if (!IsA(item, Param) || parameter->paramkind != PARAM_EXTERN || given == nullptr ||
        given->paramFetch != nullptr || parameter->paramid > given->numParams) {
        return nullptr;
    }
    const ParamExternData* value = &given->params[parameter->paramid - 1];
    return value->ptype == parameter->paramtype ? value : nullptr;
}

Datum evaluate(Expr* item, ExprContext* context, bool* is_null) {
    if (IsA(item, Const)) {
        *is_null = reinterpret_cast<const Const*>(item)->constisnull;
        return reinterpret_cast<const Const*>(item)->constvalue;
    }
    if (const ParamExternData* value = plain_parameter(item, context->ecxt_param_list_info)) {
        *is_null = value->isnull;
        return value->value;
    }
    MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
    const Datum value = ExecEvalExpr(ExecInitExpr(item, nullptr), context, is_null);
    MemoryContextSwitchTo(caller);
    return value;
}

}  // namespace

TupleTableSlot* next_values_row(ValuesScanState* scan) {
    if (scan->curr_idx + 1 >= scan->array_len) return nullptr;
    ReScanExprContext(scan->rowcontext);
    TupleTableSlot* slot = ExecClearTuple(scan->ss.ss_ScanTupleSlot);
    int column = 0;
    for (Expr* item : pg::Each<Expr>(scan->exprlists[++scan->curr_idx])) {
        bool& is_null = slot->tts_isnull[column];
        const Datum value = evaluate(item, scan->rowcontext, &is_null);
        slot->tts_values[column] = MakeExpandedObjectReadOnly(
            value, is_null, TupleDescAttr(slot->tts_tupleDescriptor, column)->attlen);
        column++;
    }
    return ExecStoreVirtualTuple(slot);
}

}  // namespace seqcache::batch
