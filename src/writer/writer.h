// Takes rows from INSERT or COPY and writes them a batch at a time.
#pragma once

#include "writer/ids.h"
#include "writer/table.h"
#include "writer/target.h"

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
    Target& route(Row& row);
    Target* add_target(ResultRelInfo* table);
    void write_alone(int position);
    void write(int from, int to);
    BulkInsertState ring_for(const Target* target);
    void hand_wal_to_writer();

    Statement statement_;
    const Ids& ids_;
    RowFormat format_;
    pg::Vector<Target*> targets_;
    pg::Vector<Target*> queued_;
    int skipped_ = 0;
    Size pending_bytes_ = 0;
    Size bytes_written_ = 0;
    XLogRecPtr wal_handed_over_ = InvalidXLogRecPtr;
    BulkInsertState ring_ = nullptr;
    const Target* ring_user_ = nullptr;
};

}  // namespace seqcache::writer
