// A sequence's only page, locked for a change.
//
// The record is stock's XLOG_SEQ_LOG, from which replay rebuilds the whole page. So no page image
// is needed, and a change that an earlier record covers needs no record at all: after a crash the
// page holds the logged value, which is further on. An error while the page is locked comes before
// any change, and the rollback releases the lock.
#pragma once

#include "pg/compat.h"

namespace seqcache::sequence {

// The caller holds RowExclusiveLock on the sequence.
class LockedPage {
  public:
    // Locks a pinned buffer of block 0.
    explicit LockedPage(Buffer buffer);

    const FormData_pg_sequence_data& state() const { return *state_; }

    // How many more values the last WAL record covers. None after a checkpoint, because recovery
    // would start beyond that record.
    int64 values_covered() const;

    // Makes last_value the latest value handed out, with `covered` more values known to WAL.
    void store(int64 last_value, int64 covered);

    // The same, with a WAL record after whose replay logged_value is the latest value.
    void store_and_log(const pg::FileId& file, int64 last_value, int64 covered, int64 logged_value);

    void unlock() const { LockBuffer(buffer_, BUFFER_LOCK_UNLOCK); }
    void release() const { UnlockReleaseBuffer(buffer_); }

  private:
    Buffer buffer_;
    Page page_;
    HeapTupleHeader tuple_;
    Form_pg_sequence_data state_;
};

}  // namespace seqcache::sequence
