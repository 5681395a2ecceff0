// The order of an index's keys, as its operator classes define it.
#pragma once

#include "btree/page.h"

namespace seqcache::btree {

class KeyOrder {
  public:
    // What is known about the first column, beyond its comparison function.
    enum class Kind : uint8 { Int16, Int32, Int64, Uuid, Text, Other };

    explicit KeyOrder(Relation index);

    // Whether all comparisons are C code. Others might run queries, and must run when stock's do.
    bool is_compiled() const { return compiled_; }
    static bool is_compiled(Relation index);
    int columns() const { return count_; }
    Kind lead_kind() const { return columns_[0].kind; }
    bool is_integer(int column) const { return columns_[column].kind <= Kind::Int64; }
    bool lead_is_integer() const { return is_integer(0); }
    bool is_all_integers() const { return all_integers_; }
    bool lead_descends() const { return columns_[0].descending; }
    bool lead_nulls_first() const { return columns_[0].nulls_first; }

    // The address of the first column's value, or null for NULL.
    static const char* lead_of(IndexTuple tuple) {
        if (is_null_in(tuple, 0)) return nullptr;
        return reinterpret_cast<const char*>(tuple) + IndexInfoFindDataOffset(tuple->t_info);
    }

    int64 integer_at(const char* lead) const {
        switch (lead_kind()) {
            case Kind::Int64:
                return *reinterpret_cast<const int64*>(lead);
            case Kind::Int32:
                return *reinterpret_cast<const int32*>(lead);
            default:
                return *reinterpret_cast<const int16*>(lead);
        }
    }

    // The first column of an ascending integer index, with NULL as the largest number.
    int64 integer_of(IndexTuple tuple) const {
        const char* lead = lead_of(tuple);
        return lead != nullptr ? integer_at(lead) : PG_INT64_MAX;
    }

    // Compares the first `columns` columns. NULL equals NULL.
    int compare(IndexTuple a, IndexTuple b, int columns) const {
        if (!lead_is_integer() || ((a->t_info | b->t_info) & INDEX_NULL_MASK) != 0) {
            return compare_from(0, a, b, columns);
        }
        const int64 x = integer_at(reinterpret_cast<const char*>(a + 1));
        const int64 y = integer_at(reinterpret_cast<const char*>(b + 1));
        if (x != y) return (x < y) != lead_descends() ? -1 : 1;
        return columns == 1 ? 0 : compare_from(1, a, b, columns);
    }

    int compare(IndexTuple a, IndexTuple b) const { return compare(a, b, count_); }

  private:
    struct Column {
        FmgrInfo* function;
        Oid collation;
        Kind kind;
        bool descending;
        bool nulls_first;
        bool by_value;
        char alignment;
        int16 length;
    };
    class Reader;

    static bool is_null_in(IndexTuple tuple, int column) {
        return unlikely(IndexTupleHasNulls(tuple)) &&
               att_isnull(column, reinterpret_cast<const bits8*>(tuple + 1));
    }

    static int compare_values(const Column& column, Datum a, Datum b);
    int compare_from(int first, IndexTuple a, IndexTuple b, int columns) const;

    int count_;
    bool compiled_;
    bool all_integers_ = true;
    Column* columns_;
};

}  // namespace seqcache::btree
