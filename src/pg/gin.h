// GIN's private interface, and what follows from its formats.
#pragma once

#include "pg/server.h"

SEQCACHE_EXPORT_BEGIN
#include "access/gin_private.h"
#include "access/ginxlog.h"
#include "storage/indexfsm.h"
SEQCACHE_EXPORT_END

namespace seqcache::pg {

// The server's descent for an insert. It returns the leaf locked, and the pages above it pinned.
inline GinBtreeStack* find_gin_leaf(GinBtreeData* search) {
#if PG_VERSION_NUM >= 170000
    return ginFindLeafPage(search, false, false);
#else
    return ginFindLeafPage(search, false, false, nullptr);
#endif
}

// Whether a pending list of this many pages is due for a clean-up. Mirrors the end of
// ginHeapTupleFastInsert.
inline bool is_gin_list_too_long(Relation index, Size pages) {
    return pages * GinListPageSize > static_cast<Size>(GinGetPendingListCleanupSize(index)) * 1024;
}

// The last row of a compressed posting list, which stores the distance from each row to the next.
// Leans on encode_varbyte and itemptr_to_uint64.
inline ItemPointerData last_row_of(const GinPostingList* list) {
    constexpr int kOffsetBits = 11;
    const unsigned char* bytes = list->bytes;
    const int size = list->nbytes;

    // A byte's weight depends on how many bytes before it have their top bit set. Nearly all
    // distances have at most three bytes, and those are summed in a loop that vectorises.
    const int head = std::min(size, 3);
    std::array<uint32, 4> sums{};
    for (int i = 0, place = 0; i < head; i++) {
        sums[place] += bytes[i] & 0x7F;
        place = bytes[i] >= 0x80 ? place + 1 : 0;
    }
    for (int i = head; i < size; i++) {
        const uint8 digit = bytes[i] & 0x7F;
        const uint8 past_first = bytes[i - 1] >= 0x80 ? 0xFF : 0;
        const uint8 past_second = bytes[i - 2] >= 0x80 ? past_first : 0;
        sums[0] += static_cast<uint8>(digit & ~past_first);
        sums[1] += static_cast<uint8>(digit & past_first & ~past_second);
        sums[2] += static_cast<uint8>(digit & past_second);
        sums[3] += static_cast<uint8>(bytes[i - 3] & past_second & 0x80);
    }
    uint64 distance = sums[0] + (uint64{sums[1]} << 7) + (uint64{sums[2]} << 14);
    if (sums[3] != 0) {
        distance = 0;
        for (int i = 0, shift = 0; i < size; i++) {
            distance += static_cast<uint64>(bytes[i] & 0x7F) << shift;
            shift = bytes[i] >= 0x80 ? shift + 7 : 0;
        }
    }
    const uint64 last = (uint64{GinItemPointerGetBlockNumber(&list->first)} << kOffsetBits) +
                        GinItemPointerGetOffsetNumber(&list->first) + distance;
    ItemPointerData row;
    ItemPointerSet(&row, static_cast<BlockNumber>(last >> kOffsetBits),
                   static_cast<OffsetNumber>(last & ((1 << kOffsetBits) - 1)));
    return row;
}

// The memory that the server's clean-up would count for the entries that it has read. Only the
// shape of the tree depends on this. Mirrors ginInsertBAEntry, ginCombineData and
// ginAllocEntryAccumulator.
class GinAccumulatorSize {
  public:
    // For the entry that is a key's nth. `key_bytes` is 0 unless the key is passed by reference.
    void count_entry(uint32 nth, Size key_bytes) {
        constexpr uint32 kFirstRows = 5;
        constexpr uint32 kKeysPerBlock = 2048;
        const uint32 held = nth - 1;
        if (held == 0) {
            if (keys_++ % kKeysPerBlock == 0)
                bytes_ += chunk(kKeysPerBlock * sizeof(GinEntryAccumulator));
            bytes_ += chunk(kFirstRows * sizeof(ItemPointerData));
            if (key_bytes > 0) bytes_ += chunk(key_bytes);
        } else if (held == kFirstRows * (held & -held)) {  // a full list, which doubles
            const Size list = held * sizeof(ItemPointerData);
            bytes_ += chunk(2 * list) - chunk(list);
        }
    }

    Size bytes() const { return bytes_; }

  private:
    static Size chunk(Size size) {
        constexpr Size kHeader = PG_VERSION_NUM >= 160000 ? 8 : 16;
        if (size > ALLOCSET_SEPARATE_THRESHOLD) return kHeader + MAXALIGN(size);
        return kHeader + pg_nextpower2_32(std::max<uint32>(size, 8));
    }

    Size bytes_ = 0;
    uint32 keys_ = 0;
};

}  // namespace seqcache::pg
