#include "gin/unlisted.h"

#include "gin/tree.h"

namespace seqcache::gin {

Size Unlisted::add(const pg::Vector<Key>& row_keys, ItemPointerData row) {
    Size bytes = Groups::kRowBytes + row_keys.size() * Groups::kEntryBytes;
    if (groups_ == nullptr) {
        memory_ = AllocSetContextCreate(parent_, "seqcache GIN entries", ALLOCSET_DEFAULT_SIZES);
        MemoryContext caller = MemoryContextSwitchTo(memory_);
        groups_ = pg::make<Groups>();
        MemoryContextSwitchTo(caller);
        bytes += ALLOCSET_DEFAULT_INITSIZE;
    }
    groups_->start_row(row);
    for (const Key& key : row_keys) {
        if (groups_->add(key) == 1) bytes += Groups::kKeyBytes + key.stored_size();
    }
    return bytes;
}

void Unlisted::flush(Keys& keys) {
    if (groups_ == nullptr) return;
    add_to_tree(keys, *std::exchange(groups_, nullptr), StockOrder::Arrival);
    MemoryContextDelete(memory_);
}

}  // namespace seqcache::gin
