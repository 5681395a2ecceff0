#include "btree/sought_key.h"

namespace seqcache::btree {
namespace {

// The server copies a column's direction into the conditions of a scan that it has started.
constexpr int kDirectionFlags = SK_BT_DESC | SK_BT_NULLS_FIRST;

bool equates(const ScanKeyData& condition, int column, int other_flags) {
    return condition.sk_attno == column + 1 && condition.sk_strategy == BTEqualStrategyNumber &&
           (condition.sk_flags & ~(kDirectionFlags | other_flags)) == 0;
}

// The number that an operator equates an integer column with.
std::optional<int64> number_for(Oid equality, Datum value) {
    switch (equality) {
        case F_INT2EQ:
        case F_INT42EQ:
        case F_INT82EQ:
            return DatumGetInt16(value);
        case F_INT24EQ:
        case F_INT4EQ:
        case F_INT84EQ:
        case F_DATE_EQ:
            return DatumGetInt32(value);
        case F_INT28EQ:
        case F_INT48EQ:
        case F_INT8EQ:
        case F_TIME_EQ:
        case F_TIMESTAMP_EQ:
        case F_TIMESTAMPTZ_EQ:
            return DatumGetInt64(value);
        default:
            return std::nullopt;
    }
}

}  // namespace

bool SoughtKey::has_fitting_form(const ScanKeyData* conditions, int count) {
    for (int i = 0; i < count; i++) {
        if (!equates(conditions[i], i, SK_ISNULL | (i == count - 1 ? SK_SEARCHARRAY : 0)))
            return false;
    }
    return count > 0;
}

bool SoughtKey::read(const ScanKeyData* conditions, int count, int other_flags) {
    tuple()->t_info = 0;
    for (int i = 0; i < count; i++) {
        const ScanKeyData& condition = conditions[i];
        if (!equates(condition, i, other_flags) || !append(condition, condition.sk_argument)) {
            return false;
        }
    }
    return count > 0;
}

inline bool SoughtKey::append_integer(const ScanKeyData& condition, Datum value) {
    const std::optional<int64> number = number_for(condition.sk_func.fn_oid, value);
    if (!number) return false;
    const auto store = [&](auto narrowed) {
        memcpy(&bytes_[size_], &narrowed, sizeof(narrowed));
        size_ += sizeof(narrowed);
        return narrowed == *number;
    };
    switch (index_.order.kind(columns_ - 1)) {
        case KeyOrder::Kind::Int64:
            return store(*number);
        case KeyOrder::Kind::Int32:
            return store(static_cast<int32>(*number));
        default:
            return store(static_cast<int16>(*number));
    }
}

// Mirrors fill_val, except that a string keeps its header.
bool SoughtKey::append(const ScanKeyData& condition, Datum value) {
    constexpr Size kWord = MAXIMUM_ALIGNOF;
    const int position = columns_++;
    if (size_ + 2 * kWord > bytes_.size()) return false;
    last_ = &condition;
    size_before_last_ = size_;
    memset(&bytes_[size_], 0, kWord);
    size_ = TYPEALIGN(index_.order.alignment(position), size_);
    if (index_.order.is_integer(position)) return append_integer(condition, value);

    // Leans on _bt_first, which then compares with the column's own function.
    Relation rel = index_.rel;
    if ((OidIsValid(condition.sk_subtype) && condition.sk_subtype != rel->rd_opcintype[position]) ||
        condition.sk_collation != rel->rd_indcollation[position]) {
        return false;
    }
    const auto* column = TupleDescAttr(RelationGetDescr(rel), position);
    if (column->attbyval) {
        store_att_byval(&bytes_[size_], value, column->attlen);
        size_ += column->attlen;
        return true;
    }
    const char* data = DatumGetPointer(value);
    const bool is_varlena = column->attlen == -1;
    if (is_varlena ? VARATT_IS_EXTERNAL(data) : column->attlen < 0) return false;
    const Size length = is_varlena ? VARSIZE_ANY(data) : column->attlen;
    if (size_ + length > bytes_.size()) return false;
    memcpy(&bytes_[size_], data, length);
    size_ += length;
    return true;
}

}  // namespace seqcache::btree
