#include "gin/groups.h"

namespace seqcache::gin {

Groups::Slot* Groups::free_slots(uint32 count, MemoryContext context) {
    auto* slots = pg::make_array<Slot>(count, context);
    std::fill_n(slots, count, Slot{0, kFree});
    return slots;
}

void Groups::place(Slot slot) {
    uint32 at = slot.hash;
    while (slots_[at & mask_].group != kFree) at++;
    slots_[at & mask_] = slot;
}

int Groups::add_first(const Key& key, uint32 hash) {
    const int number = groups_.size();
    if (static_cast<uint32>(number) > mask_ / 2) {
        const uint32 count = mask_ + 1;
        Slot* old = std::exchange(slots_, free_slots(2 * count, context_));
        mask_ = 2 * count - 1;
        for (uint32 i = 0; i < count; i++) {
            if (old[i].group != kFree) place(old[i]);
        }
        pfree(old);
    }
    place({hash, number});
    Group group{key, nullptr, nullptr, 1};
    if (const Size size = key.stored_size()) {
        char* copy = key_bytes_.allocate(size);
        pg::copy_bytes(copy, DatumGetPointer(key.value), size);
        group.key.value = PointerGetDatum(copy);
    }
    groups_.push_back(group);
    entries_.push_back(number);
    return 1;
}

// Deals out the rows in the order of their addresses, so that each group's list is sorted.
void Groups::list_rows(bool with_turns) {
    for (int i = 0; i < rows_.size(); i++)
        rows_[i].end = i + 1 < rows_.size() ? rows_[i + 1].first_entry : entries_.size();
    const auto is_lower = [](Row a, Row b) {
        CHECK_FOR_INTERRUPTS();
        return ginCompareItemPointers(&a.address, &b.address) < 0;
    };
    if (!std::is_sorted(rows_.begin(), rows_.end(), is_lower))
        std::sort(rows_.begin(), rows_.end(), is_lower);

    auto* lists = pg::make_array<ItemPointerData>(entries_.size(), context_);
    int* turns = with_turns ? pg::make_array<int>(entries_.size(), context_) : nullptr;
    int start = 0;
    for (Group& group : groups_) {
        group.rows = lists + start;
        if (with_turns) group.turns = turns + start;
        start += std::exchange(group.count, 0);
    }
    for (const Row row : rows_) {
        CHECK_FOR_INTERRUPTS();
        for (int i = row.first_entry; i < row.end; i++) {
            Group& group = groups_[entries_[i]];
            ItemPointerData* next = group.rows + group.count;
            if (group.count > 0 && memcmp(next - 1, &row.address, sizeof(*next)) == 0) continue;
            *next = row.address;
            if (with_turns) group.turns[group.count] = row.turn;
            group.count++;
        }
    }
}

GroupRange Groups::sort(Keys& keys, StockOrder stock_order) {
    list_rows(stock_order == StockOrder::Arrival);
    auto* order = pg::make_array<Group*>(groups_.size(), context_);
    for (int i = 0; i < groups_.size(); i++) order[i] = &groups_[i];
    keys.sort_by_key(order, groups_.size(),
                     [](const Group* group) -> const Key& { return group->key; });
    return {order, order + groups_.size()};
}

}  // namespace seqcache::gin
