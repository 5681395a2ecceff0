// Shortcuts through the buffer manager.
#pragma once

#include "pg/compat.h"

namespace seqcache::pg {

// Pins the buffer if it still holds this block of the file's main fork.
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
// exclusive lock, so the buffer cannot be written out meanwhile.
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

// The memory where a block probably is, or null. It is not pinned, and only good for prefetching.
inline const char* probable_page(Relation rel, BlockNumber block) {
    const Buffer buffer = recent_buffer(rel, block);
    if (buffer <= 0) return nullptr;
    __builtin_prefetch(GetBufferDescriptor(buffer - 1), 1);
    return static_cast<const char*>(BufferGetBlock(buffer));
}

}  // namespace seqcache::pg
