#include "pg/copy_watch.h"

#include "pg/copy_buffer.h"
#include "pg/copy_options.h"

namespace seqcache::pg {
namespace {

// Mirrors the start of CopyMultiInsertBuffer, and MAX_BUFFERED_TUPLES.
struct StockBuffer {
    std::array<TupleTableSlot*, 1000> slots;
    ResultRelInfo* table;
    BulkInsertState bulk_state;
};

// Null if CopyFrom writes each row by itself, through a bulk state that nobody else can reach.
const StockBuffer* buffer_of(const ResultRelInfo* table) {
    return reinterpret_cast<const StockBuffer*>(table->ri_CopyMultiInsertBuffer);
}

// CopyFrom counts the row that is taken from it as excluded, and then asks for more input.
int64 truly_excluded = 0;

int read_nothing(void* /*buffer*/, int /*least*/, int /*most*/) {
    pgstat_progress_update_param(PROGRESS_COPY_TUPLES_EXCLUDED, truly_excluded);
    return 0;
}

}  // namespace

bool CopyWatch::sees_all_rows(CopyFromState copy) {
    return copy->attnumlist != NIL &&
           marked_default(copy, linitial_int(copy->attnumlist) - 1) == nullptr;
}

uint64 CopyWatch::run() {
    if (copy_->attnumlist == NIL) return CopyFrom(copy_);
    command_ = GetCurrentCommandId(true);
    where_ = copy_->whereClause;
    if (where_ == nullptr) {
        copy_->whereClause = reinterpret_cast<Node*>(lappend(NIL, makeBoolConst(true, false)));
    }
    FmgrInfo& function = copy_->in_functions[linitial_int(copy_->attnumlist) - 1];
    input_function_ = function;
    function.fn_addr = read_first_field;
    function.fn_extra = this;
    function.fn_strict = false;

    const uint64 rows = CopyFrom(copy_);
    // EndCopyFrom forgives a program its broken pipe only if the input was not read to its end.
    copy_->raw_reached_eof = had_reached_eof_.value_or(copy_->raw_reached_eof);
    return rows;
}

// Leans on InputFunctionCall and ReceiveFunctionCall, which pass a NULL as a null pointer.
Datum CopyWatch::read_first_field(FunctionCallInfo call) {
    FmgrInfo& function = *call->flinfo;
    auto& watch = *static_cast<CopyWatch*>(function.fn_extra);
    function = watch.input_function_;

    watch.clause_ = {*watch.copy_->qualexpr, &watch};
    watch.clause_.state.evalfunc = evaluate;
    watch.compiled_ = std::exchange(watch.copy_->qualexpr, &watch.clause_.state);
    watch.position_.node = reinterpret_cast<ModifyTableState*>(watch.compiled_->parent);

    if (!function.fn_strict || call->args[0].value != 0) return function.fn_addr(call);
    call->isnull = true;
    return 0;
}

Datum CopyWatch::evaluate(ExprState* clause, ExprContext* context, bool* is_null) {
    CopyWatch& watch = *reinterpret_cast<Clause*>(clause)->watch;
    CopyPosition& position = watch.position_;
    *is_null = false;
    if (watch.copy_->opts.binary) watch.copy_->line_buf.len = 0;  // see end_buffer()
    if (watch.where_ != nullptr && !ExecQual(watch.compiled_, context)) {
        position.rows_excluded++;
        return BoolGetDatum(false);
    }
    position.row = context->ecxt_scantuple;
    MemoryContext caller = MemoryContextSwitchTo(position.node->ps.state->es_query_cxt);
    watch.see_row(position);
    MemoryContextSwitchTo(caller);
    position.rows_before++;
    return BoolGetDatum(!watch.had_reached_eof_.has_value());
}

void CopyWatch::stop() {
    copy_->whereClause = where_;
    copy_->qualexpr = compiled_;
}

// Leans on CopyMultiInsertInfoNextFreeSlot: a buffer fills its slots in order.
bool CopyWatch::is_between_buffers() const {
    const StockBuffer* buffer = buffer_of(position_.node->resultRelInfo);
    return buffer == nullptr || buffer->slots[0] == position_.row;
}

// Leans on CopyFrom, which takes this for the row's size and has no other use for it. The next line
// of text sets it afresh.
void CopyWatch::end_buffer() { copy_->line_buf.len = CopyBuffer::kMostBytes; }

CopyWatch::SavedState CopyWatch::borrow_statement() {
    Assert(is_between_buffers() && error_context_stack->arg == copy_);
    stop();
    const StockBuffer* buffer = buffer_of(position_.node->resultRelInfo);
    position_.keeps_pin = buffer == nullptr && position_.rows_before > 0;
    if (buffer != nullptr && buffer->table == position_.node->resultRelInfo)
        ReleaseBulkInsertStatePin(buffer->bulk_state);
    EState* estate = position_.node->ps.state;
    estate->es_output_cid = command_;
    // The present row's values are in that expression context, which a writer would reset.
    return {std::exchange(position_.node->resultRelInfo->ri_CopyMultiInsertBuffer, nullptr),
            std::exchange(estate->es_per_tuple_exprcontext, nullptr),
            std::exchange(error_context_stack, error_context_stack->previous)};
}

// The file may go on after its end marker, so the parser must not read from it again.
void CopyWatch::end_input(const SavedState& saved, int64 rows_excluded) {
    position_.node->resultRelInfo->ri_CopyMultiInsertBuffer = saved.buffer;
    position_.node->ps.state->es_per_tuple_exprcontext = saved.row_context;
    error_context_stack = saved.error_context;

    had_reached_eof_ = std::exchange(copy_->raw_reached_eof, false);
    copy_->input_reached_eof = copy_->input_reached_error = false;
    copy_->raw_buf_index = copy_->raw_buf_len = copy_->input_buf_index = copy_->input_buf_len = 0;
    copy_->copy_src = COPY_CALLBACK;
    copy_->data_source_cb = read_nothing;
    truly_excluded = rows_excluded;
}

}  // namespace seqcache::pg
