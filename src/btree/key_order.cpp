#include "btree/key_order.h"

#include "pg/catalog.h"
#include "pg/memory.h"

namespace seqcache::btree {
namespace {

static_assert(sizeof(IndexTupleData) == MAXALIGN(sizeof(IndexTupleData)));

KeyOrder::Kind kind_of(Oid comparison) {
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
        case F_BTTEXT_PATTERN_CMP:
        case F_BPCHARCMP:
        case F_BYTEACMP:
            return KeyOrder::Kind::Text;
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

KeyOrder::KeyOrder(Relation index)
    : index_(index),
      count_(IndexRelationGetNumberOfKeyAttributes(index)),
      columns_(pg::make_array<Column>(count_, index->rd_indexcxt)) {
    for (int i = 0; i < count_; i++) {
        FmgrInfo* function = index_getprocinfo(index, static_cast<AttrNumber>(i + 1), BTORDER_PROC);
        const int16 options = index->rd_indoption[i];
        columns_[i] = {function, index->rd_indcollation[i], kind_of(function->fn_oid),
                       (options & INDOPTION_DESC) != 0, (options & INDOPTION_NULLS_FIRST) != 0};
        compiled_ = compiled_ && runs_only_c(index, i, function->fn_oid);
    }
}

int KeyOrder::compare_values(const Column& column, Datum a, Datum b) {
    switch (column.kind) {
        case Kind::Int16:
            return three_way(DatumGetInt16(a), DatumGetInt16(b));
        case Kind::Int32:
            return three_way(DatumGetInt32(a), DatumGetInt32(b));
        case Kind::Int64:
            return three_way(DatumGetInt64(a), DatumGetInt64(b));
        default:
            return three_way(
                DatumGetInt32(FunctionCall2Coll(column.function, column.collation, a, b)), 0);
    }
}

int KeyOrder::compare_from(int first, IndexTuple a, IndexTuple b, int columns) const {
    TupleDesc layout = RelationGetDescr(index_);
    for (int i = first; i < columns; i++) {
        const Column& column = columns_[i];
        bool a_is_null = false;
        bool b_is_null = false;
        const Datum x = index_getattr(a, i + 1, layout, &a_is_null);
        const Datum y = index_getattr(b, i + 1, layout, &b_is_null);
        if (a_is_null != b_is_null) return a_is_null == column.nulls_first ? -1 : 1;
        if (a_is_null) continue;
        const int order = compare_values(column, x, y);
        if (order != 0) return column.descending ? -order : order;
    }
    return 0;
}

}  // namespace seqcache::btree
