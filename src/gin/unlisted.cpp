#include "gin/unlisted.h"

#include "gin/tree.h"

namespace seqcache::gin {
namespace {

// Roughly the room that an entry takes in the pending list.
Size size_in_list(const Key& key) {
    const Size width = key.header > 0 || key.size == 0 ? key.size + VARHDRSZ_SHORT : key.size;
    return MAXALIGN(sizeof(IndexTupleData) + width) + sizeof(ItemIdData);
}

}  // namespace

Size Unlisted::add(Relation index, const pg::Vector<Key>& row_keys, ItemPointerData row) {
    Size bytes = Groups::kRowBytes + row_keys.size() * Groups::kEntryBytes;
    if (groups_ == nullptr) {
        memory_ = AllocSetContextCreate(parent_, "seqcache GIN entries", ALLOCSET_DEFAULT_SIZES);
        MemoryContext caller = MemoryContextSwitchTo(memory_);
        groups_ = pg::make<Groups>();
        MemoryContextSwitchTo(caller);
        bytes += ALLOCSET_DEFAULT_INITSIZE;
    }
    // Stock adds a whole list's entries at once, or without a list one row's.
    if (!GinGetUseFastUpdate(index) ||
        pg::is_gin_list_too_long(index, turn_bytes_ / GinListPageSize + 1)) {
        turn_++;
        turn_bytes_ = 0;
    }
    groups_->start_row(row, turn_);
    for (const Key& key : row_keys) {
        turn_bytes_ += size_in_list(key);
        if (groups_->add(key) == 1) bytes += Groups::kKeyBytes + key.stored_size();
    }
    return bytes;
}

void Unlisted::flush(Keys& keys) {
    if (groups_ == nullptr) return;
    add_to_tree(keys, *std::exchange(groups_, nullptr), StockOrder::Arrival);
    MemoryContextDelete(memory_);
    constexpr int kFewestTurns = 3;
    fell_short_ |= std::exchange(turn_, 0) < kFewestTurns;
}

}  // namespace seqcache::gin
