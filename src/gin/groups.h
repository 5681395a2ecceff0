// Entries, grouped by key. A hash table finds the groups, so only distinct keys are ever sorted.
#pragma once

#include "gin/keys.h"

namespace seqcache::gin {

struct Group {
    Key key;
    ItemPointerData* rows;  // ascending
    int* turns;             // one for each row, or null
    int count;
};

struct GroupRange {
    Group** begin;
    Group** end;
};

// The order in which stock code would add the entries. It decides where leaves split, and so how
// full they end up.
enum class StockOrder : uint8 {
    Sorted,   // a clean-up of the pending list
    Arrival,  // rows that skip the list
};

// Its memory is that of the context in which it is made, and only a reset of that frees it.
class Groups {
  public:
    // What an entry, a key besides its own bytes, and a row take, with room for growing arrays.
    static constexpr Size kEntryBytes = 3 * sizeof(int) + sizeof(ItemPointerData);
    static constexpr Size kKeyBytes = 3 * sizeof(Group) + 48;
    static constexpr Size kRowBytes = 40;

    // The entries that follow are this row's. Stock would add the entries of one turn after those
    // of all lower ones, and in the order of their keys.
    void start_row(ItemPointerData row, int turn = 0) {
        rows_.push_back({row, turn, entries_.size(), 0});
    }

    // Returns how many entries the key has by now.
    int add(const Key& key) {
        const uint32 hash = hash_of(key);
        for (uint32 at = hash;; at++) {
            const Slot slot = slots_[at & mask_];
            if (slot.group == kFree) return add_first(key, hash);
            if (slot.hash != hash || !groups_[slot.group].key.has_bytes_of(key)) continue;
            entries_.push_back(slot.group);
            return ++groups_[slot.group].count;
        }
    }

    int entry_count() const { return entries_.size(); }

    // The groups in the order of their keys. Nothing can be added afterwards. They have turns only
    // for the order of arrival.
    GroupRange sort(Keys& keys, StockOrder stock_order);

  private:
    struct Slot {
        uint32 hash;
        int group;
    };

    struct Row {
        ItemPointerData address;
        int turn;
        int first_entry;
        int end;
    };

    static constexpr int kFree = -1;
    static constexpr uint32 kFirstSlots = 64;

    // The seed differs between sessions, so a chance collision is not in all of them.
    static uint32 hash_of(const Key& key) {
        constexpr uint64 kOdd = 0x9E3779B97F4A7C15;
        uint64 hash = MyStartTimestamp + key.column;
        const auto mix = [&hash](uint64 word) {
            hash = (hash ^ word) * kOdd;
            hash ^= hash >> 32;
        };
        mix(key.lead);
        for (Size at = sizeof(uint64); at < key.size; at += sizeof(uint64)) {
            uint64 word = 0;
            memcpy(&word, key.bytes().data + std::min(at, key.size - sizeof(word)), sizeof(word));
            mix(word);
        }
        return static_cast<uint32>(hash * kOdd >> 32);
    }

    static Slot* free_slots(uint32 count, MemoryContext context);
    int add_first(const Key& key, uint32 hash);
    void place(Slot slot);
    void list_rows(bool with_turns);

    MemoryContext context_ = CurrentMemoryContext;
    Slot* slots_ = free_slots(kFirstSlots, context_);
    uint32 mask_ = kFirstSlots - 1;
    pg::Vector<Group> groups_;
    pg::Vector<int> entries_;  // each one's group
    pg::Vector<Row> rows_;
    pg::Arena key_bytes_;
};

}  // namespace seqcache::gin
