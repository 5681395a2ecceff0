#include "gin/unlisted.h"

#include "gin/tree.h"

namespace seqcache::gin {

Size Unlisted::add(Keys& keys, const pg::Vector<Key>& row_keys, ItemPointerData row) {
    Size bytes = Groups::kRowBytes + row_keys.size() * Groups::kEntryBytes;
    if (groups_ == nullptr) {
        memory_ = AllocSetContextCreate(parent_, "seqcache GIN entries", ALLOCSET_DEFAULT_SIZES);
        MemoryContext caller = MemoryContextSwitchTo(memory_);
        groups_ = pg::make<Groups>();
        MemoryContextSwitchTo(caller);
        bytes += ALLOCSET_DEFAULT_INITSIZE;
    }
    constexpr Size kRowInList = 2;
    constexpr Size kBareTuple = 24;
    growth_ += row_keys.size() * kRowInList;
    groups_->start_row(row);
    for (const Key& key : row_keys) {
        if (groups_->add(key) > 1) continue;
        bytes += Groups::kKeyBytes + key.stored_size();
        growth_ += kBareTuple + key.stored_size();
    }

    // A key gets all its rows at once, so leaves split elsewhere than stock's. A small index
    // therefore grows in steps, which keeps its size near stock's.
    if (growth_ > most_growth_ + BLCKSZ) {
        most_growth_ = Size{RelationGetNumberOfBlocks(keys.index())} * BLCKSZ / 4;
        if (growth_ > most_growth_ + BLCKSZ) flush(keys);
    }
    return bytes;
}

void Unlisted::flush(Keys& keys) {
    if (groups_ == nullptr) return;
    add_to_tree(keys, *std::exchange(groups_, nullptr), StockOrder::Arrival);
    MemoryContextDelete(memory_);
    growth_ = 0;
}

}  // namespace seqcache::gin
