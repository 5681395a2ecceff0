#include "copy/triggers.h"

#include "pg/row_access.h"

namespace seqcache::copy {

// Mirrors the order in which CopyFrom and CopyMultiInsertBufferFlush queue triggers.
void CopyTriggers::add(const batch::Batch& batch, const pg::Vector<int>& line_lengths) {
    for (int i = 0; i < batch.size(); i++) {
        batch::Row& row = batch[i];
        if (row.target == nullptr || pg::takes_rows_singly(row.target->table())) {
            // Stock writes its buffer, and then this row by itself.
            buffers_.receive_unbuffered_row();
            buffer_ = {};
            queue();
            wait(row);
            queue();
        } else {
            buffers_.receive_row(row.target->turn);
            wait(row);
            if (buffer_.is_full_after(line_lengths[i])) queue();
        }
    }
}

void CopyTriggers::wait(batch::Row& row) {
    if (row.target == nullptr || !row.target->has_after_work()) return;
    waiting_.push_back({row.target, waiting_.size(), row.slot()->tts_tid, row.recheck});
}

void CopyTriggers::queue() {
    std::sort(waiting_.begin(), waiting_.end(), [](const Waiting& a, const Waiting& b) {
        return std::pair(a.target->turn, a.number) < std::pair(b.target->turn, b.number);
    });
    TupleTableSlot* slot = nullptr;
    for (const Waiting& row : waiting_) {
        pg::switch_slot(slot, row.target->slot_for_stored_row());
        pg::fetch_own_row(row.target->table()->ri_RelationDesc,
                          ItemPointerGetBlockNumber(&row.address),
                          ItemPointerGetOffsetNumber(&row.address), slot);
        row.target->after_insert(slot, row.recheck);
    }
    pg::switch_slot(slot, nullptr);
    waiting_.clear();
    buffers_.trim();
}

}  // namespace seqcache::copy
