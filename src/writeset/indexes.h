// The writers of one table's indexes.
#pragma once

#include "writeset/arbiter_writer.h"
#include "writeset/write_set.h"

namespace seqcache::writeset {

// How a table's rows are written.
struct Manner {
    pg::Arena* arena = nullptr;        // for a batch's entries; null if stock's executor adds them
    const Bitmapset* drawn = nullptr;  // the numbers of the columns whose values a batch draws
    bool is_speculative = false;       // ON CONFLICT may withdraw a row
    bool runs_user_code = false;       // which must find every entry in its place
};

// Each row visits the indexes in stock's order, so waits and errors come in stock's order too.
class Indexes {
  public:
    // The table's indexes are open.
    Indexes(ResultRelInfo* table, EState* estate, WriteSet* set, Manner manner);

    // Whether adding a row can mean waiting for a transaction that has the same, undrawn key.
    bool may_wait() const { return may_wait_; }

    // Null unless rows of ON CONFLICT can claim their keys.
    ArbiterWriter* arbiter() const { return arbiter_; }

    void start_rows() const {
        for (IndexWriter* writer : writers_) writer->start_rows();
    }

    void release_lists() const {
        for (IndexWriter* writer : writers_) writer->release_lists();
    }

    // Returns the deferrable indexes that must check the row again.
    List* add(const UnindexedRows& rows, int position) const;

    // The first position from which add() may have anything to do.
    int next_with_work(int position) const;

  private:
    IndexWriter* make_writer(int index, WriteSet* set, Manner manner, bool allows_pending);
    int most_claims_for(int index, const Bitmapset* drawn) const;

    ResultRelInfo* table_;
    EState* estate_;
    pg::Vector<IndexWriter*> writers_;
    ArbiterWriter* arbiter_ = nullptr;
    int waiting_ = 0;  // indexes that can make an insert wait for another transaction
    bool may_wait_ = false;
};

}  // namespace seqcache::writeset
