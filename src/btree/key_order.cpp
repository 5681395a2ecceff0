#include "btree/key_order.h"

#include "pg/catalog.h"
#include "pg/collation.h"
#include "pg/memory.h"

namespace seqcache::btree {
namespace {

static_assert(sizeof(IndexTupleData) == MAXALIGN(sizeof(IndexTupleData)));

KeyOrder::Kind kind_of(Oid comparison, Oid collation) {
    switch (comparison) {
        case F_BTINT2CMP:
            return KeyOrder::Kind::Int16;
        case F_BTINT4CMP:
        case F_DATE_CMP:
            return KeyOrder::Kind::Int32;
        case F_BTINT8CMP:
        case F_TIME_CMP:
        case F_TIMESTAMP_CMP:
        case F_TIMESTAMPTZ_CMP:
            return KeyOrder::Kind::Int64;
        case F_UUID_CMP:
            return KeyOrder::Kind::Uuid;
        case F_BTTEXTCMP:
        case F_BPCHARCMP:
            return pg::orders_by_bytes(collation) ? KeyOrder::Kind::Bytes
                                                  : KeyOrder::Kind::Collated;
        case F_BTTEXT_PATTERN_CMP:
        case F_BTBPCHAR_PATTERN_CMP:
        case F_BYTEACMP:
            return KeyOrder::Kind::Bytes;
        default:
            return KeyOrder::Kind::Other;
    }
}

bool runs_only_c(Relation index, int column, Oid comparison) {
    if (comparison >= FirstNormalObjectId) return pg::function_facts(comparison).compiled;
    // Arrays, rows and ranges are compared by the functions of their parts' types.
    const Oid declared = index->rd_opcintype[column];
    const bool has_parts =
        declared == RECORDOID || (IsPolymorphicType(declared) && declared != ANYENUMOID);
    if (!has_parts) return true;
    // Where the parts have no order, as in json[], the comparison raises an error.
    const Oid type = TupleDescAttr(RelationGetDescr(index), column)->atttypid;
    return type < FirstNormalObjectId &&
           OidIsValid(lookup_type_cache(type, TYPECACHE_CMP_PROC)->cmp_proc);
}

template <typename T>
int three_way(T a, T b) {
    return static_cast<int>(a > b) - static_cast<int>(a < b);
}

}  // namespace

bool KeyOrder::is_compiled(Relation index) {
    for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++) {
        const Oid comparison = index_getprocid(index, static_cast<AttrNumber>(i + 1), BTORDER_PROC);
        if (!runs_only_c(index, i, comparison)) return false;
    }
    return true;
}

KeyOrder::KeyOrder(Relation index)
    : count_(IndexRelationGetNumberOfKeyAttributes(index)),
      compiled_(is_compiled(index)),
      columns_(pg::make_array<Column>(count_, index->rd_indexcxt)) {
    for (int i = 0; i < count_; i++) {
        FmgrInfo* function = index_getprocinfo(index, static_cast<AttrNumber>(i + 1), BTORDER_PROC);
        const int16 options = index->rd_indoption[i];
        const auto* stored = TupleDescAttr(RelationGetDescr(index), i);
        Column& column = columns_[i] = {};
        column.function = function;
        column.collation = index->rd_indcollation[i];
        column.length = stored->attlen;
        column.alignment = att_align_nominal(1, stored->attalign);
        column.kind = kind_of(function->fn_oid, column.collation);
        column.descending = (options & INDOPTION_DESC) != 0;
        column.nulls_first = (options & INDOPTION_NULLS_FIRST) != 0;
        column.by_value = stored->attbyval;
        column.is_padded =
            function->fn_oid == F_BPCHARCMP || function->fn_oid == F_BTBPCHAR_PATTERN_CMP;
        all_integers_ = all_integers_ && is_integer(i);
    }
    lead_kind_ = columns_[0].kind;
    lead_descends_ = columns_[0].descending;
}

// Mirrors att_align_pointer. Tuples are aligned, so addresses do as well as offsets.
inline const char* KeyOrder::start_of(const Column& column, const char* after_previous) {
    if (column.length == -1 && VARATT_NOT_PAD_BYTE(after_previous)) return after_previous;
    // The low bits of the negated address are the distance to the next aligned one.
    return after_previous + (-reinterpret_cast<uintptr_t>(after_previous) & (column.alignment - 1));
}

int KeyOrder::call_function(const Column& column, const char* a, const char* b) {
    const Datum order = FunctionCall2Coll(column.function, column.collation,
                                          fetch_att(a, column.by_value, column.length),
                                          fetch_att(b, column.by_value, column.length));
    return three_way(DatumGetInt32(order), 0);
}

inline int KeyOrder::compare_strings(Column& column, const char* a, const char* b,
                                     Precision precision) const {
    if (unlikely(VARATT_IS_COMPRESSED(a) || VARATT_IS_COMPRESSED(b))) {
        return call_function(column, a, b);
    }
    const Bytes x = column.is_padded ? without_padding(bytes_of(a)) : bytes_of(a);
    const Bytes y = column.is_padded ? without_padding(bytes_of(b)) : bytes_of(b);
    if (column.kind == Kind::Bytes) return compare_bytes(x, y);

    const Size same = common_length(x, y);
    if (same == x.size && same == y.size) return 0;
    // An index that is hardly used would not repay the calls that a guesser makes to learn.
    constexpr int kCallsBeforeGuessing = 4096;
    if (column.guesser == nullptr && ++column.calls >= kCallsBeforeGuessing) {
        column.guesser = pg::make_in<CollationGuesser>(GetMemoryChunkContext(columns_),
                                                       column.function, column.collation);
        can_guess_ = true;
    }
    if (precision == Precision::Rough && column.guesser != nullptr) {
        if (const int order = column.guesser->guess(x, y, same); order != 0) return order;
    }
    return call_function(column, a, b);
}

// One pass over both tuples. After a value of variable length, index_getattr would start from the
// first column each time. Mirrors index_deform_tuple_internal.
int KeyOrder::compare_columns(IndexTuple a, IndexTuple b, int columns, Precision precision) const {
    const bool has_nulls = ((a->t_info | b->t_info) & INDEX_NULL_MASK) != 0;
    const char* x = data_of(a);
    const char* y = data_of(b);
    for (int i = 0; i < columns; i++) {
        Column& column = columns_[i];
        if (unlikely(has_nulls)) {
            const bool a_is_null = is_null_in(a, i);
            if (a_is_null != is_null_in(b, i)) return a_is_null == column.nulls_first ? -1 : 1;
            if (a_is_null) continue;
        }
        x = start_of(column, x);
        y = start_of(column, y);
        int order = 0;
        if (column.kind <= Kind::Uuid) {
            order = three_way(number_at(column.kind, x), number_at(column.kind, y));
            if (order == 0 && column.kind == Kind::Uuid) {
                order = three_way(number_at(Kind::Uuid, x + sizeof(int64)),
                                  number_at(Kind::Uuid, y + sizeof(int64)));
            }
        } else if (column.kind == Kind::Other) {
            order = call_function(column, x, y);
        } else {
            order = compare_strings(column, x, y, precision);
        }
        if (order != 0) return column.descending ? -order : order;
        x = att_addlength_pointer(x, column.length, x);
        y = att_addlength_pointer(y, column.length, y);
    }
    return 0;
}

std::optional<KeyOrder::Interpolation> KeyOrder::interpolation_for(const Key& key, IndexTuple low,
                                                                   IndexTuple high) const {
    if (((key.tuple->t_info | low->t_info | high->t_info) & INDEX_NULL_MASK) != 0) {
        return std::nullopt;
    }
    const int columns = std::min({key.columns, columns_of_pivot(low), columns_of_pivot(high)});
    // Columns of fixed length are at the same place in all three.
    Size offset = sizeof(IndexTupleData);
    for (int i = 0; i < columns && kind(i) <= Kind::Uuid; i++) {
        const Column& column = columns_[i];
        offset = TYPEALIGN(column.alignment, offset);
        const auto number = [&](IndexTuple tuple) {
            const int64 value = number_at(column.kind, reinterpret_cast<char*>(tuple) + offset);
            return column.descending ? ~value : value;
        };
        if (number(low) != number(high))
            return Interpolation{number(key.tuple), number(low), number(high)};
        offset += column.length;
    }
    return std::nullopt;
}

}  // namespace seqcache::btree
