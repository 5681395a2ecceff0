// What one statement still owes for the rows that it has written: the entries of its non-unique
// btrees and GIN indexes, and perhaps the checks of its foreign keys.
//
// Nobody can tell when such an entry goes in, as long as it does before any snapshot can see its
// row. The statement's own snapshot hides the row, so a write set is only for statements that run
// no code which could take another, and it is flushed before the first AFTER trigger. After an
// error it needs no cleaning up: the rows that lack entries die with their transaction.
//
// An entry must not outlive its row, since VACUUM would hand the address to another. No statement
// can change its own new rows, but ON CONFLICT withdraws one that has lost a race for its key. It
// does so only after a unique index has reported a possible duplicate, so that report flushes the
// set, and the row's remaining entries go in at once.
#pragma once

#include "btree/wrapper.h"
#include "fkey/backlog.h"
#include "pg/wal_nudge.h"
#include "writeset/index_writer.h"

namespace seqcache::writeset {

class WriteSet final : public btree::Listener {
  public:
    // The writer's flush() becomes part of the set's.
    void include(IndexWriter* writer) { writers_.push_back(writer); }

    void count_pending(Size bytes) { pending_bytes_ += bytes; }

    // Whether the pending entries have reached work_mem.
    bool is_full() const { return pending_bytes_ >= most_bytes_; }

    void flush();

    // For the unique indexes of a table whose rows may be withdrawn. Leans on
    // ExecInsertIndexTuples.
    void found_possible_duplicate(Relation table, const ItemPointerData& row) override;

    // Whether an entry that the server is about to add may be put off.
    bool accepts(Relation table, const ItemPointerData& row) const {
        return !is_closed_ &&
               (table != doubtful_table_ || memcmp(&row, &doubtful_row_, sizeof(row)) != 0);
    }

    // Flushes the set for good.
    void close() {
        flush();
        is_closed_ = true;
    }

    bool is_closed() const { return is_closed_; }

    void nudge_wal_writer() { wal_.nudge_if_due(); }

    // From now on the statement may list foreign-key checks here, in place of queueing triggers.
    void start_backlog() { backlog_ = pg::make<fkey::Backlog>(); }
    fkey::Backlog* backlog() const { return backlog_; }

    // Runs the listed checks. The set has been flushed, and there are no more rows.
    void check_keys(EState* estate);

  private:
    static Size most_pending_bytes();

    pg::Vector<IndexWriter*> writers_;
    Size pending_bytes_ = 0;
    Size most_bytes_ = most_pending_bytes();
    bool is_closed_ = false;
    Relation doubtful_table_ = nullptr;
    ItemPointerData doubtful_row_{};
    pg::WalNudge wal_;
    fkey::Backlog* backlog_ = nullptr;
};

}  // namespace seqcache::writeset
