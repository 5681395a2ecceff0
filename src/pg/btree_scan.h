// Fills in a btree scan's private position, so that the server's own code can go on from it.
#pragma once

#include "pg/compat.h"

namespace seqcache::pg {

inline BTScanOpaque state_of(IndexScanDesc scan) { return static_cast<BTScanOpaque>(scan->opaque); }

inline bool has_position(IndexScanDesc scan) { return BTScanPosIsValid(state_of(scan)->currPos); }

// Whether a forward scan that has a position has more rows from the same leaf.
inline bool has_saved_rows(IndexScanDesc scan) {
    const BTScanPosData& position = state_of(scan)->currPos;
    return position.itemIndex < position.lastItem;
}

// Adds the current row and the others from its leaf, and returns how many. Mirrors btgetbitmap.
inline int add_saved_rows(IndexScanDesc scan, TIDBitmap* bitmap) {
    BTScanPosData& position = state_of(scan)->currPos;
    const int first = std::exchange(position.itemIndex, position.lastItem);
    for (int i = first; i <= position.lastItem; i++) {
        tbm_add_tuples(bitmap, &position.items[i].heapTid, 1, false);
    }
    return position.lastItem + 1 - first;
}

// The result of a forward scan, as it is read from one locked leaf.
class LeafResult {
  public:
    explicit LeafResult(IndexScanDesc scan) : scan_(scan), state_(state_of(scan)) {
        state_->currPos.nextTupleOffset = 0;
    }

    bool empty() const { return saved_ == 0; }

    // Lists the rows of the items in [from, to). Mirrors _bt_readpage, with _bt_saveitem,
    // _bt_setuppostingitems and _bt_savepostingitem.
    void save_items(Page page, int from, int to) {
        for (int offset = from; offset < to; offset++) {
            ItemId pointer = PageGetItemId(page, offset);
            if (scan_->ignore_killed_tuples && ItemIdIsDead(pointer)) continue;
            auto* item = reinterpret_cast<IndexTuple>(PageGetItem(page, pointer));
            const LocationIndex copy = state_->currTuples != nullptr ? save_tuple(item) : 0;
            const ItemPointerData* rows = BTreeTupleGetHeapTID(item);
            const int count = BTreeTupleIsPosting(item) ? BTreeTupleGetNPosting(item) : 1;
            for (int i = 0; i < count; i++) {
                state_->currPos.items[saved_++] = {rows[i], static_cast<OffsetNumber>(offset),
                                                   copy};
            }
        }
    }

    // Makes the saved items the scan's whole result, returns the first, and unlocks the leaf.
    // Mirrors the end of _bt_first (_bt_readfirstpage and _bt_returnitem from 18 on), with
    // _bt_initialize_more_data and _bt_drop_lock_and_maybe_pin.
    void take_position(Buffer leaf, BlockNumber block) const {
        BTScanPos position = &state_->currPos;
        set_only_leaf(position, block, BTPageGetOpaque(BufferGetPage(leaf)));
        position->firstItem = position->itemIndex = 0;
        position->lastItem = saved_ - 1;
        state_->numKilled = 0;
        state_->markItemIndex = -1;
        scan_->xs_heaptid = position->items[0].heapTid;
        if (scan_->xs_want_itup) scan_->xs_itup = reinterpret_cast<IndexTuple>(state_->currTuples);

        // Leans on _bt_killitems, which marks entries dead only if the pin was kept or it finds
        // this LSN unchanged.
        position->lsn = BufferGetLSNAtomic(leaf);
        position->buf = keeps_leaf_pin(scan_) ? leaf : InvalidBuffer;
        _bt_unlockbuf(scan_->indexRelation, leaf);
        if (position->buf != leaf) ReleaseBuffer(leaf);
    }

  private:
    // Copies a tuple, without any posting list, to where an index-only scan reads it.
    LocationIndex save_tuple(IndexTuple item) const {
        const Size size =
            BTreeTupleIsPosting(item) ? BTreeTupleGetPostingOffset(item) : IndexTupleSize(item);
        const int position = state_->currPos.nextTupleOffset;
        auto* copy = static_cast<IndexTuple>(memcpy(state_->currTuples + position, item, size));
        copy->t_info = (copy->t_info & ~INDEX_SIZE_MASK) | size;
        state_->currPos.nextTupleOffset += MAXALIGN(size);
        return position;
    }

    IndexScanDesc scan_;
    BTScanOpaque state_;
    int saved_ = 0;
};

}  // namespace seqcache::pg
