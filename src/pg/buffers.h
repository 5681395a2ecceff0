// Shortcuts through the buffer manager.
//
// A session notes which buffer last held a block, to skip the lookup in the shared table. The note
// is never trusted: ReadRecentBuffer pins a buffer only if it holds that very block, and otherwise
// ReadBuffer does the work. Prefetching a wrong buffer only wastes time.
#pragma once

#include "pg/compat.h"

namespace seqcache::pg {

// Pins the buffer if it still holds this block of the file's main fork. Leans on ReadRecentBuffer.
inline bool pin_if_holds(Buffer buffer, const FileId& file, BlockNumber block) {
    if (buffer <= 0) return false;
    // The unlocked look only avoids futile calls. ReadRecentBuffer does not raise the usage count,
    // so a buffer that the clock sweep has passed is left to ReadBuffer, which does.
    BufferDesc* header = GetBufferDescriptor(buffer - 1);
    return header->tag.blockNum == block && file_number(header->tag) == file_number(file) &&
           BUF_STATE_GET_USAGECOUNT(pg_atomic_read_u32(&header->state)) == BM_MAX_USAGE_COUNT &&
           ReadRecentBuffer(file, MAIN_FORKNUM, block, buffer);
}

// MarkBufferDirty without its atomic write where that would change nothing. The caller holds the
// exclusive lock, so the buffer cannot be written out meanwhile. Mirrors the test in
// MarkBufferDirty.
inline void mark_dirty(Buffer buffer) {
    constexpr uint32 kDirty = BM_DIRTY | BM_JUST_DIRTIED;
    if (BufferIsLocal(buffer) ||
        (pg_atomic_read_u32(&GetBufferDescriptor(buffer - 1)->state) & kDirty) != kDirty) {
        MarkBufferDirty(buffer);
    }
}

constexpr Size kRecentBytes = Size{1024} * 1024;

// The buffer that last held a block, as far as a fixed-size table recalls.
inline Buffer& recent_buffer(Relation rel, BlockNumber block) {
    static std::array<Buffer, kRecentBytes / sizeof(Buffer)> recent;
    return recent[(murmurhash32(file_number(file_of(rel))) + block) % recent.size()];
}

// ReadBuffer for a block that exists.
inline Buffer read_buffer(Relation rel, BlockNumber block) {
    // A temporary file can have the same number as a permanent one.
    if (RelationUsesLocalBuffers(rel)) return ReadBuffer(rel, block);
    Buffer& recent = recent_buffer(rel, block);
    if (pin_if_holds(recent, file_of(rel), block)) {
        pgstat_count_buffer_read(rel);
        pgstat_count_buffer_hit(rel);
    } else {
        recent = ReadBuffer(rel, block);
    }
    return recent;
}

// The average size of a page's items. Without the page's lock it is only good for guessing.
inline int item_size_on(Page page) {
    const auto* header = reinterpret_cast<PageHeader>(page);
    return (header->pd_special - header->pd_upper) / std::max<int>(1, PageGetMaxOffsetNumber(page));
}

// Asks for the memory where a block probably is. GCC drops a call to a function that only
// prefetches, so these must be inlined.
[[gnu::always_inline]] inline void prefetch_page(Relation rel, BlockNumber block) {
    constexpr int kLineSize = 64;
    const Buffer buffer = recent_buffer(rel, block);
    if (buffer <= 0) return;
    __builtin_prefetch(GetBufferDescriptor(buffer - 1), 1);
    const char* page = static_cast<const char*>(BufferGetBlock(buffer));
    for (int at = 0; at < BLCKSZ; at += kLineSize) __builtin_prefetch(page + at);
}

// A read of one item waits for memory four times in a row: for the buffer's header, the page's, the
// line pointer and the item. This starts all four at once, assuming items of one size, in order.
[[gnu::always_inline]] inline void prefetch_item(Relation rel, BlockNumber block, int offset,
                                                 int item_size) {
    const Buffer buffer = recent_buffer(rel, block);
    if (buffer <= 0) return;
    __builtin_prefetch(GetBufferDescriptor(buffer - 1), 1);
    const char* page = static_cast<const char*>(BufferGetBlock(buffer));
    // Items fill a page from its end. The estimate is rough, so the lines on both sides are asked
    // for.
    const char* item = page + std::max(0, BLCKSZ - offset * item_size);
    __builtin_prefetch(page);
    __builtin_prefetch(page + SizeOfPageHeaderData + offset * sizeof(ItemIdData));
    __builtin_prefetch(page + BLCKSZ - 1);
    __builtin_prefetch(item - 32);
    __builtin_prefetch(item + 32);
}

}  // namespace seqcache::pg
