// The order of an index's keys, as its operator classes define it.
//
// A column is compared inline only if its operator class names one of the server's own comparison
// functions that kind_of() lists, whose order is fixed by the indexes on disk. Any other column
// calls its function, with its collation, as _bt_compare does. Equal bytes are equal under every
// collation.
//
// Ranks, interpolation and rough comparisons only say where to look first. Whoever uses one
// confirms the place with exact comparisons.
#pragma once

#include "btree/collation_guesser.h"
#include "btree/page.h"
#include "btree/search.h"

namespace seqcache::btree {

// What a search looks for: a tuple's first columns, and perhaps its row's address after them.
struct Key {
    IndexTuple tuple;
    int columns;
    bool has_row;
};

// A rough comparison guesses where a collation would be slow. What it finds equal is equal, but
// a nondeterministic collation may equate strings that it tells apart. It must decide no result.
enum class Precision : bool { Exact, Rough };

class KeyOrder {
  public:
    // How a column is compared. The last two call its function.
    enum class Kind : uint8 { Int16, Int32, Int64, Uuid, Bytes, Collated, Other };

    explicit KeyOrder(Relation index);

    // Whether all comparisons are C code. Others might run queries, and must run when stock's do.
    bool is_compiled() const { return compiled_; }
    static bool is_compiled(Relation index);
    int columns() const { return count_; }
    Kind kind(int column) const { return columns_[column].kind; }
    int alignment(int column) const { return columns_[column].alignment; }
    Kind lead_kind() const { return lead_kind_; }
    bool is_integer(int column) const { return kind(column) <= Kind::Int64; }
    bool lead_is_integer() const { return lead_kind_ <= Kind::Int64; }
    bool is_all_integers() const { return all_integers_; }
    bool lead_descends() const { return lead_descends_; }
    bool lead_nulls_first() const { return columns_[0].nulls_first; }
    const CollationGuesser* lead_guesser() const { return columns_[0].guesser; }

    // Whether rough comparisons are any cheaper than exact ones.
    bool can_guess() const { return can_guess_; }

    bool has_null(IndexTuple tuple) const {
        if (likely(!IndexTupleHasNulls(tuple))) return false;
        for (int i = 0; i < count_; i++) {
            if (is_null_in(tuple, i)) return true;
        }
        return false;
    }

    // The address of the first column's value, or null for NULL.
    static const char* lead_of(IndexTuple tuple) {
        return is_null_in(tuple, 0) ? nullptr : data_of(tuple);
    }

    // A number that never falls as keys rise. It is an integer's whole value, a uuid's first half,
    // and zero for any other first column. A descending column has the complement, which reverses
    // the order and, unlike negation, cannot overflow.
    int64 rank_of(IndexTuple tuple) const {
        const char* lead = lead_of(tuple);
        if (lead == nullptr) return lead_nulls_first() ? PG_INT64_MIN : PG_INT64_MAX;
        const int64 number = lead_kind_ <= Kind::Uuid ? number_at(lead_kind_, lead) : 0;
        return lead_descends_ ? ~number : number;
    }

    // Numbers for a key and two pivots around it, from the first column in which those differ.
    struct Interpolation {
        int64 key;
        int64 low;
        int64 high;
    };
    std::optional<Interpolation> interpolation_for(const Key& key, IndexTuple low,
                                                   IndexTuple high) const;

    // Compares the first `columns` columns. NULL equals NULL. Mirrors _bt_compare.
    int compare(IndexTuple a, IndexTuple b, int columns,
                Precision precision = Precision::Exact) const {
        if (lead_kind_ <= Kind::Uuid && ((a->t_info | b->t_info) & INDEX_NULL_MASK) == 0) {
            const int64 x = number_at(lead_kind_, reinterpret_cast<const char*>(a + 1));
            const int64 y = number_at(lead_kind_, reinterpret_cast<const char*>(b + 1));
            if (x != y) return (x < y) != lead_descends_ ? -1 : 1;
            if (columns == 1 && lead_is_integer()) return 0;
        }
        return compare_columns(a, b, columns, precision);
    }

    int compare(IndexTuple a, IndexTuple b) const { return compare(a, b, count_); }

    // Compares a leaf's item with a key. A key with a row equals a posting list that spans it.
    int compare_item(IndexTuple item, const Key& key,
                     Precision precision = Precision::Exact) const {
        const int order = compare(item, key.tuple, key.columns, precision);
        if (order != 0 || !key.has_row) return order;
        const uint64 row = tid_number(&key.tuple->t_tid);
        if (tid_number(BTreeTupleGetMaxHeapTID(item)) < row) return -1;
        return tid_number(BTreeTupleGetHeapTID(item)) > row ? 1 : 0;
    }

    // Positive if a descent for the key goes to the right of the pivot, and negative if all that
    // equals the key is to the left. Zero if it is on both sides. What was cut from a pivot counts
    // as lower than any value.
    int side_of(const Key& key, IndexTuple pivot, Precision precision = Precision::Exact) const {
        const int kept = columns_of_pivot(pivot);
        const int order = compare(key.tuple, pivot, std::min(key.columns, kept), precision);
        if (order != 0 || key.columns < kept) return order;
        const ItemPointerData* row = BTreeTupleGetHeapTID(pivot);
        if (row == nullptr) return 1;
        if (!key.has_row) return 0;
        return tid_number(&key.tuple->t_tid) > tid_number(row) ? 1 : -1;
    }

    // The first position in [low, high) for which before(position, Precision::Exact) is false, or
    // high. That position, unless it is high, has been tried.
    template <typename Before>
    int search(int low, int high, Before before) const {
        const auto exactly = [&](int i) { return before(i, Precision::Exact); };
        if (can_guess_) {
            const int guess = bisect(low, high, [&](int i) { return before(i, Precision::Rough); });
            if (guess > low && !exactly(guess - 1)) {
                high = guess - 1;
            } else if (guess < high && exactly(guess)) {
                low = guess + 1;
            } else {
                return guess;
            }
        }
        return bisect(low, high, exactly);
    }

  private:
    struct Column {
        FmgrInfo* function;
        CollationGuesser* guesser;
        Oid collation;
        int calls;  // that a guesser could have saved, until there is one
        int16 length;
        uint8 alignment;
        Kind kind;
        bool descending;
        bool nulls_first;
        bool by_value;
        bool is_padded;
    };

    static bool is_null_in(IndexTuple tuple, int column) {
        return unlikely(IndexTupleHasNulls(tuple)) &&
               att_isnull(column, reinterpret_cast<const bits8*>(tuple + 1));
    }

    static const char* data_of(IndexTuple tuple) {
        return reinterpret_cast<const char*>(tuple) + IndexInfoFindDataOffset(tuple->t_info);
    }

    // Mirrors the order of btint2cmp, btint4cmp, btint8cmp, date_cmp, time_cmp,
    // timestamp_cmp_internal and, by halves, uuid_internal_cmp.
    static int64 number_at(Kind kind, const char* value) {
        if (kind == Kind::Int64) return *reinterpret_cast<const int64*>(value);
        if (kind == Kind::Int32) return *reinterpret_cast<const int32*>(value);
        if (kind == Kind::Int16) return *reinterpret_cast<const int16*>(value);
        uint64 half = 0;
        memcpy(&half, value, sizeof(half));
        // Flipping the top bit turns the order of unsigned numbers into that of signed ones.
        return static_cast<int64>(pg_ntoh64(half)) ^ PG_INT64_MIN;
    }

    static const char* start_of(const Column& column, const char* after_previous);
    int compare_columns(IndexTuple a, IndexTuple b, int columns, Precision precision) const;
    int compare_strings(Column& column, const char* a, const char* b, Precision precision) const;
    static int call_function(const Column& column, const char* a, const char* b);

    int count_;
    Kind lead_kind_;
    bool lead_descends_;
    bool compiled_;
    bool all_integers_ = true;
    mutable bool can_guess_ = false;
    Column* columns_;
};

}  // namespace seqcache::btree
