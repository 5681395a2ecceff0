#include "batch/ids.h"

#include "sequence/draw.h"
#include "sequence/functions.h"

namespace seqcache::batch {
namespace {

const FuncExpr* as_call(const void* expression) {
    return IsA(expression, FuncExpr) ? static_cast<const FuncExpr*>(expression) : nullptr;
}

// Recognises an identity column's value, and nextval of a fixed sequence as any integer type.
std::optional<IdColumn> recognise(int column, const Expr* expression) {
    if (IsA(expression, NextValueExpr)) {
        const auto* identity = reinterpret_cast<const NextValueExpr*>(expression);
        return IdColumn{column, identity->seqid, identity->typeId, true};
    }
    const FuncExpr* call = as_call(expression);
    if (call == nullptr) return std::nullopt;
    const Oid type = call->funcresulttype;
    if (call->funcid == F_INT4_INT8 || call->funcid == F_INT2_INT8) {
        call = as_call(linitial(call->args));
    }
    if (call == nullptr || call->funcresulttype != INT8OID || list_length(call->args) != 1) {
        return std::nullopt;
    }
    const auto* argument = static_cast<const Const*>(linitial(call->args));
    if (!IsA(argument, Const) || argument->constisnull || !sequence::is_nextval(call->funcid)) {
        return std::nullopt;
    }
    return IdColumn{column, DatumGetObjectId(argument->constvalue), type, false};
}

// The server's cast raises the error for a value that does not fit. An identity has no cast.
Datum to_type(int64 value, const IdColumn& id) {
    if (id.type == INT8OID) return Int64GetDatum(value);
    const auto narrow = static_cast<int32>(value);
    if (id.type == INT4OID && (value == narrow || id.is_identity)) return Int32GetDatum(narrow);
    if (id.is_identity) return Int16GetDatum(static_cast<int16>(value));
    return DirectFunctionCall1(id.type == INT4OID ? int84 : int82, Int64GetDatum(value));
}

}  // namespace

void Ids::consider(int column, const Expr* expression) {
    const std::optional<IdColumn> id = recognise(column, expression);
    if (!id) {
        others_.add(eligibility::effects_of(expression));
        return;
    }
    for (const IdColumn& other : columns_) {
        if (other.sequence == id->sequence) others_.sequence_calls++;
    }
    columns_.push_back(*id);
}

bool Ids::choose_source(bool can_take_out) {
    if (others_.sequence_calls > 0 || !can_take_out) {
        others_.sequence_calls += columns_.size();
        columns_.clear();
    }
    return !others_.runs_user_code();
}

bool Ids::has_column(int column) const {
    return std::any_of(columns_.begin(), columns_.end(),
                       [column](const IdColumn& id) { return id.column == column; });
}

// If the first row fails, stock has drawn that row's ids. A failure may use twice as many and 32
// more: two rows' worth, and as many rows as 32 calls cover.
int Ids::head_start() const {
    constexpr int kSpareIds = 32;
    if (others_.sequence_calls >= eligibility::kManySequenceCalls) return 1;
    return 2 + kSpareIds / std::max(1, others_.sequence_calls);
}

// The last column is drawn last, which leaves lastval as stock does.
void Ids::fill(Batch& batch) const {
    for (const IdColumn id : columns_) {
        int done = 0;
        batch.attempt(done, [&] {
            while (done < batch.size()) {
                CHECK_FOR_INTERRUPTS();
                batch.focus_on(&batch[done], Stage::Checking);
                const sequence::Range range =
                    sequence::draw(id.sequence, batch.size() - done, !id.is_identity);
                for (int64 i = 0; i < range.count; i++, done++) {
                    Row& row = batch[done];
                    batch.focus_on(&row, Stage::Checking);
                    row.values()[id.column] = to_type(range.first + i * range.step, id);
                    row.nulls()[id.column] = false;
                }
            }
        });
    }
}

void Ids::draw_one(const IdColumn& id) {
    to_type(sequence::draw(id.sequence, 1, !id.is_identity).first, id);
}

}  // namespace seqcache::batch
