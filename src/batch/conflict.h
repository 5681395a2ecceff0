// ON CONFLICT for the rows of a batch.
//
// A row whose key is plainly free goes in with its neighbours, with no speculation; btree/vacancy.h
// argues why nobody can take the key meanwhile. Any other takes the steps of the server's
// speculative insertion, through the server's functions. If it conflicts, DO NOTHING skips it, and
// DO UPDATE hands it to the server's own node, which looks for the conflict again and does all the
// rest. So a guess about a conflict can only cost time.
#pragma once

#include "batch/row.h"
#include "pg/compat.h"

namespace seqcache::batch {

// Inserts the row with its index entries, or returns false because it conflicts with another.
bool insert_speculatively(ResultRelInfo* table, TupleTableSlot* row, EState* estate,
                          OnConflictAction action, List*& recheck);

// Gives single rows to the server's node.
class StockNode {
  public:
    StockNode(ModifyTableState* node, ExecProcNodeMtd function)
        : node_(node), function_(function) {}

    // For a row in the column order of the table that it was routed to. Returns its RETURNING row.
    TupleTableSlot* write(Row& row, ResultRelInfo* table);

  private:
    ModifyTableState* node_;
    ExecProcNodeMtd function_;
    TupleTableSlot* slot_ = nullptr;
};

// Guesses from the last rows what the next will meet, so that little work is done twice.
class ConflictTrend {
  public:
    // Whether the next row should be treated as a conflict without a look.
    bool expects_conflict() {
        if (unseen_ == 0) return false;
        unseen_--;
        return true;
    }

    bool is_mostly_conflicts() const { return conflicts_ >= kConflictsPerUnseen; }

    // How many rows are worth offering to the index at once.
    int rows_to_offer() const { return offer_; }

    // Offers grow while all of them are taken, and shrink by halves when few are.
    void saw_new_rows(int count) {
        conflicts_ = 0;
        offer_ = std::min(std::max(2 * count, offer_ / 2), kMostOffered);
    }

    // After n conflicts in a row, the next n / 3 rows go to stock code without a look.
    void saw_conflict() {
        conflicts_ = std::min(conflicts_ + 1, kMostConflicts);
        unseen_ = conflicts_ / kConflictsPerUnseen;
    }

  private:
    // The leaf stays locked while they are written.
    static constexpr int kMostOffered = 256;
    static constexpr int kMostConflicts = 96;
    static constexpr int kConflictsPerUnseen = 3;

    int conflicts_ = 0;  // in a row
    int unseen_ = 0;
    int offer_ = 8;
};

}  // namespace seqcache::batch
