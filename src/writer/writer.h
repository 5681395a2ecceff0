// Takes rows from INSERT or COPY and writes them a batch at a time.
#pragma once

#include "writer/router.h"
#include "writer/table.h"

namespace seqcache::writer {

// Make it after the BEFORE STATEMENT triggers, in the statement's memory context. After an error it
// needs no cleaning up: the rows that lack index entries die with their transaction.
class Writer {
  public:
    Writer(ModifyTableState* node, const Ids* ids, TableFacts facts);

    const RowFormat& format() const { return format_; }
    Batch& batch() { return statement_.batch; }

    // Writes the batch, and returns how many rows went in. They stay readable until it is cleared.
    int flush();

    // Writes the pending index entries.
    void flush_indexes();

    // Runs the foreign-key checks that were not queued as triggers, after all else is written.
    void finish();

  private:
    Target& route_in_order(int position);
    void write_alone(int position);
    void write_before(int to);
    BulkInsertState ring_for(const Target* target);
    void hand_wal_to_writer();

    Statement statement_;
    const Ids& ids_;
    RowFormat format_;
    Router router_;
    bool keeps_partition_order_ = false;
    bool may_wait_ = false;  // whether a row of any target so far can wait for a transaction
    pg::Vector<Target*> queued_;
    int unwritten_ = 0;  // where the rows of the batch that are not written yet begin
    int skipped_ = 0;
    Size pending_bytes_ = 0;
    Size bytes_written_ = 0;
    XLogRecPtr wal_handed_over_ = InvalidXLogRecPtr;
    BulkInsertState ring_ = nullptr;
    BufferAccessStrategy ring_strategy_ = nullptr;
    const Target* ring_user_ = nullptr;
};

}  // namespace seqcache::writer
