// The pages of a GIN index's pending list.
#pragma once

#include "pg/gin.h"

namespace seqcache::pg {

inline Buffer lock_gin_page(Relation index, BlockNumber block, int mode) {
    const Buffer buffer = ReadBuffer(index, block);
    LockBuffer(buffer, mode);
    return buffer;
}

// A copy of the metapage's account of the list.
GinMetaPageData read_gin_list(Relation index);

// Frees the list's pages up to `kept`, which may be InvalidBlockNumber. The caller holds the
// clean-up's lock, and the metapage's for writing.
void drop_gin_list_pages(Relation index, Buffer meta, BlockNumber kept);

}  // namespace seqcache::pg
