#include "btree/linkage.h"

#include "pg/buffers.h"

namespace seqcache::btree {

DownlinkProof::DownlinkProof(Relation index, Buffer parent)
    : period_(current_period(index)),
      lsn_(RelationNeedsWAL(index) ? BufferGetLSNAtomic(parent) : InvalidXLogRecPtr),
      parent_(BufferGetBlockNumber(parent)) {}

bool DownlinkProof::renew(Relation index, uint64 period) {
    if (lsn_ == InvalidXLogRecPtr) return false;
    const Buffer parent = pg::read_buffer(index, parent_);
    _bt_lockbuf(index, parent, BT_READ);
    const bool unchanged = BufferGetLSNAtomic(parent) == lsn_;
    _bt_relbuf(index, parent);
    if (unchanged) {
        period_ = period;
    } else {
        lsn_ = InvalidXLogRecPtr;
    }
    return unchanged;
}

}  // namespace seqcache::btree
