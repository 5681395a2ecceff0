#include "sequence/page.h"

#include "pg/buffers.h"
#include "pg/sequence_state.h"

namespace seqcache::sequence {

// Mirrors read_seq_tuple.
LockedPage::LockedPage(Buffer buffer) : buffer_(buffer), page_(BufferGetPage(buffer)) {
    LockBuffer(buffer_, BUFFER_LOCK_EXCLUSIVE);
    if (*reinterpret_cast<uint32*>(PageGetSpecialPointer(page_)) != pg::kSequenceMagic) {
        ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("invalid page in a sequence"));
    }
    tuple_ = reinterpret_cast<HeapTupleHeader>(
        PageGetItem(page_, PageGetItemId(page_, FirstOffsetNumber)));
    state_ =
        reinterpret_cast<Form_pg_sequence_data>(reinterpret_cast<char*>(tuple_) + tuple_->t_hoff);
}

int64 LockedPage::values_covered() const {
    return PageGetLSN(page_) <= GetRedoRecPtr() ? 0 : state_->log_cnt;
}

void LockedPage::store(int64 last_value, int64 covered) {
    pg::mark_dirty(buffer_);
    state_->last_value = last_value;
    state_->log_cnt = covered;
    state_->is_called = true;
}

// Mirrors the record that nextval_internal writes for seq_redo.
void LockedPage::store_and_log(const pg::FileId& file, int64 last_value, int64 covered,
                               int64 logged_value) {
    // Only a transaction with an id flushes its WAL, and waits for standbys, when it commits.
    GetTopTransactionId();

    START_CRIT_SECTION();
    // The record is a copy of the tuple, which nobody can see until the lock is released.
    store(logged_value, 0);
    xl_seq_rec record{file};
    XLogBeginInsert();
    XLogRegisterBuffer(0, buffer_, REGBUF_WILL_INIT);
    XLogRegisterData(reinterpret_cast<char*>(&record), sizeof(record));
    XLogRegisterData(reinterpret_cast<char*>(tuple_),
                     ItemIdGetLength(PageGetItemId(page_, FirstOffsetNumber)));
    const XLogRecPtr lsn = XLogInsert(RM_SEQ_ID, XLOG_SEQ_LOG);
    PageSetLSN(page_, lsn);
    store(last_value, covered);
    END_CRIT_SECTION();
}

}  // namespace seqcache::sequence
