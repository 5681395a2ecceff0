// How one index gets a statement's entries. Each kind of index that can do better than stock code
// has a writer of its own. This one leaves every entry to stock.
#pragma once

#include "btree/wrapper.h"

namespace seqcache::writeset {

// Rows of a batch that are in one table's heap, and lack their index entries.
struct UnindexedRows {
    TupleTableSlot* const* slots;
    int count;
    int unbroken_until;  // from the current row to here, no other table's row comes between
};

// One row's values for an index.
struct Columns {
    std::array<Datum, INDEX_MAX_KEYS> values;
    std::array<bool, INDEX_MAX_KEYS> nulls;
};

class IndexWriter {
  public:
    IndexWriter(IndexInfo* info, EState* estate) : info_(info), estate_(estate) {}

    virtual void start_rows() {}

    // Sees to a row's entry, or returns false if stock code must. Rows come in their order.
    virtual bool add(const UnindexedRows& /*rows*/, int /*position*/) { return false; }

    // The first position from which add() may have anything to do.
    virtual int next_with_work(int position) const { return position; }

    // Frees what the last rows needed.
    virtual void release_lists() {}

    // Writes the entries that were put off.
    virtual void flush() {}

  protected:
    IndexInfo* info() const { return info_; }

    // Is reset after each row.
    MemoryContext row_memory() const { return GetPerTupleMemoryContext(estate_); }

    // Mirrors what ExecInsertIndexTuples does for one index.
    void read_columns(TupleTableSlot* row, Columns& columns) const {
        if (info_->ii_Expressions != NIL) {
            GetPerTupleExprContext(estate_)->ecxt_scantuple = row;
            FormIndexDatum(info_, row, estate_, columns.values.data(), columns.nulls.data());
            return;
        }
        for (int i = 0; i < info_->ii_NumIndexAttrs; i++) {
            columns.values[i] = slot_getattr(row, info_->ii_IndexAttrNumbers[i], &columns.nulls[i]);
        }
    }

    // False for a row that a partial index leaves out.
    bool covers(TupleTableSlot* row) const {
        if (info_->ii_Predicate == NIL) return true;
        if (info_->ii_PredicateState == nullptr) {
            info_->ii_PredicateState = ExecPrepareQual(info_->ii_Predicate, estate_);
        }
        ExprContext* context = GetPerTupleExprContext(estate_);
        context->ecxt_scantuple = row;
        return ExecQual(info_->ii_PredicateState, context);
    }

  private:
    IndexInfo* info_;
    EState* estate_;
};

}  // namespace seqcache::writeset
