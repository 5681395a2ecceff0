// The writer of a unique btree on plain columns. Its entries keep their rows' order, and those
// whose keys rise go in as runs. Only the search for their leaves runs ahead.
#pragma once

#include "writeset/index_writer.h"

namespace seqcache::writeset {

// Entries of later rows may go in early only if that cannot make a deadlock.
enum class RunAhead : uint8 {
    Never,
    OverOwnRows,  // it is the only index that can wait, so the order of waits stays the same
    Freely,  // its key is an id that the batch drew, which the sequence gives to no other session
};

class UniqueWriter final : public IndexWriter {
  public:
    // `arena` holds the entries of the rows in hand.
    UniqueWriter(IndexInfo* info, EState* estate, btree::Index* index, Relation table,
                 pg::Arena* arena, RunAhead run_ahead)
        : IndexWriter(info, estate),
          index_(*index),
          table_(table),
          arena_(*arena),
          run_ahead_(run_ahead) {}

    void start_rows() override {
        entries_.clear();
        done_ = rising_until_ = prefetched_until_ = 0;
    }

    bool add(const UnindexedRows& rows, int position) override {
        return position < done_ || add_run(rows, position);
    }

    int next_with_work(int /*position*/) const override { return done_; }
    void release_lists() override { entries_.release(); }

    // Forms entries from the position on while their keys rise, and returns where that ends.
    int form_rising(const UnindexedRows& rows, int position, int limit);

    btree::Index& index() const { return index_; }
    IndexTuple* entries_from(int position) const { return &entries_[position]; }

  private:
    bool add_run(const UnindexedRows& rows, int position);
    bool form_next(const UnindexedRows& rows, bool is_early);
    void look_ahead(const UnindexedRows& rows, int from, int to);

    btree::Index& index_;
    Relation table_;
    pg::Arena& arena_;
    RunAhead run_ahead_;
    pg::Vector<IndexTuple> entries_;  // for the rows in hand, as far as they are formed
    int done_ = 0;                    // rows whose entries are in
    int rising_until_ = 0;            // the entries from the current row to here are known to rise
    int prefetched_until_ = 0;
    bool next_needs_stock_ = false;
};

}  // namespace seqcache::writeset
