#include "copy/triggers.h"

#include "pg/row_access.h"

namespace seqcache::copy {

void CopyTriggers::add(const batch::Batch& batch) {
    for (int i = 0; i < batch.size(); i++) {
        batch::Row& row = batch[i];
        if (batch::Target* target = row.target) {
            buffers_.receive_row(target->turn);
            if (target->has_after_work()) {
                waiting_.push_back({target, waiting_.size(), row.slot()->tts_tid, row.recheck});
            }
        }
        if (row.fills_stock_buffer) queue();
    }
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
