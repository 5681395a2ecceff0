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

// Reads a tuple's values in order. After a value of variable length, index_getattr would start
// from the first column each time.
class KeyOrder::Reader {
  public:
    Reader(IndexTuple tuple, uintptr_t offset)
        : tuple_(tuple),
          data_(reinterpret_cast<char*>(tuple) + IndexInfoFindDataOffset(tuple->t_info)),
          offset_(offset) {}

    bool is_null(int column) const { return is_null_in(tuple_, column); }

    // Each column that is not NULL is read, and then passed.
    Datum read(const Column& column) {
        if (offset_ % MAXIMUM_ALIGNOF != 0) {
            offset_ = att_align_pointer(offset_, column.alignment, column.length, data_ + offset_);
        }
        return fetch_att(data_ + offset_, column.by_value, column.length);
    }

    void pass(const Column& column) {
        offset_ = att_addlength_pointer(offset_, column.length, data_ + offset_);
    }

  private:
    IndexTuple tuple_;
    char* data_;
    uintptr_t offset_;
};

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
        columns_[i] = {function,
                       index->rd_indcollation[i],
                       kind_of(function->fn_oid),
                       (options & INDOPTION_DESC) != 0,
                       (options & INDOPTION_NULLS_FIRST) != 0,
                       stored->attbyval,
                       stored->attalign,
                       stored->attlen};

        all_integers_ = all_integers_ && is_integer(i);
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
    Assert(first == 0 || (first == 1 && lead_is_integer()));
    const int start = first * columns_[0].length;
    Reader left(a, start);
    Reader right(b, start);
    for (int i = first; i < columns; i++) {
        const Column& column = columns_[i];
        const bool a_is_null = left.is_null(i);
        if (a_is_null != right.is_null(i)) return a_is_null == column.nulls_first ? -1 : 1;
        if (a_is_null) continue;
        const int order = compare_values(column, left.read(column), right.read(column));
        if (order != 0) return column.descending ? -order : order;
        left.pass(column);
        right.pass(column);
    }
    return 0;
}

}  // namespace seqcache::btree
