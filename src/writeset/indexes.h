// Gives the rows of one table their index entries.
#pragma once

#include "btree/pending.h"

namespace seqcache::writeset {

// The part of a batch that went to one table.
struct Share {
    TupleTableSlot* const* rows;
    int count;
    int unbroken_until;  // from the current row to here, no other table's row comes between
};

// Each row visits the indexes in stock's order, so waits and errors come in stock's order too.
class Indexes {
  public:
    // `drawn` holds the numbers of the columns whose values the writer draws.
    Indexes(ResultRelInfo* table, EState* estate, pg::Arena* arena, const Bitmapset* drawn);

    // Whether adding a row can mean waiting for a transaction that has the same, undrawn key.
    bool may_wait() const { return may_wait_; }

    void start_share();
    void release_lists();

    // Returns the deferrable indexes that must check the row again.
    List* add(const Share& share, int position);

    // The first position from which add() may have anything to do.
    int next_with_work(int position) const;

    // For a speculative insertion: all entries but the pending ones, then those once it stands.
    void prepare_for_speculation();
    List* add_speculative(TupleTableSlot* row, bool* conflict);
    void add_confirmed(TupleTableSlot* row);

    // The memory that pending entries have taken since the last call.
    Size take_growth() { return std::exchange(growth_, 0); }
    void flush_pending();

  private:
    // A unique btree on plain columns, whose rising keys can be written as runs.
    struct Keyed {
        btree::Index* index;
        bool holds_drawn_key;
        pg::Vector<IndexTuple> entries;  // for the share's rows, as far as they are formed
        int done;                        // rows whose entries are in
        bool next_needs_stock;
    };

    // With neither, stock code adds the entries.
    struct Feed {
        Keyed* keyed;
        btree::Pending* pending;
    };

    void read_columns(int index, TupleTableSlot* row, Datum* values, bool* nulls) const;
    bool add_keyed(int index, const Share& share, int position);
    int form_rising(int index, const Share& share, int position, int limit);
    bool waits_for_confirmation(int index, TupleTableSlot* row) const;
    bool add_pending(int index, TupleTableSlot* row);
    void add_by_stock(int index, TupleTableSlot* row, bool* conflict, List*& recheck);

    ResultRelInfo* table_;
    EState* estate_;
    pg::Arena& arena_;  // for the entries of a share
    pg::Vector<Feed> feeds_;
    int waiting_ = 0;          // indexes that can make an insert wait for another transaction
    int last_immediate_ = -1;  // with speculation: the last index that has no pending entries
    bool may_wait_ = false;
    Size growth_ = 0;
};

}  // namespace seqcache::writeset
