// What only assertions ask of the server.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

#ifdef USE_ASSERT_CHECKING
constexpr bool kHasAssertions = true;
#else
constexpr bool kHasAssertions = false;
#endif

// A temporary table's buffers have no locks.
inline bool is_write_locked(Buffer buffer) {
    return BufferIsLocal(buffer) ||
           LWLockHeldByMeInMode(BufferDescriptorGetContentLock(GetBufferDescriptor(buffer - 1)),
                                LW_EXCLUSIVE);
}

inline bool is_dirty(Buffer buffer) {
    BufferDesc* header = BufferIsLocal(buffer) ? GetLocalBufferDescriptor(-buffer - 1)
                                               : GetBufferDescriptor(buffer - 1);
    return (pg_atomic_read_u32(&header->state) & BM_DIRTY) != 0;
}

}  // namespace seqcache::pg
