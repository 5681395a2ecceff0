#include "btree/linkage.h"

#include "pg/buffers.h"

namespace seqcache::btree {

Linkage::Linkage(Relation index, Buffer parent)
    : era_(current_era(index)),
      lsn_(RelationNeedsWAL(index) ? BufferGetLSNAtomic(parent) : InvalidXLogRecPtr),
      parent_(BufferGetBlockNumber(parent)) {}

bool Linkage::renew(Relation index, uint64 era) {
    if (lsn_ == InvalidXLogRecPtr) return false;
    const Buffer parent = pg::read_buffer(index, parent_);
    _bt_lockbuf(index, parent, BT_READ);
    const bool unchanged = BufferGetLSNAtomic(parent) == lsn_;
    _bt_relbuf(index, parent);
    if (unchanged) {
        era_ = era;
    } else {
        lsn_ = InvalidXLogRecPtr;
    }
    return unchanged;
}

}  // namespace seqcache::btree
