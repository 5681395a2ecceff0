// Proof that the pages which a remembered parent names are still part of the tree.
//
// A page that looks like a live leaf may be in no tree. A split fills its new page before it reads
// the right sibling, and if that read fails, the page stays behind with items, a high key and both
// links. VACUUM treats it like any leaf, and so can even give it an LSN. No descent reaches such an
// orphan, but a hint does if the block was a real page before it was deleted and recycled. Nothing
// on the page gives it away, so a hint is used only with one of these proofs:
//
// 1. The page is rightmost and has items. A split of a rightmost page reads no sibling, and wipes
//    the new page on its other errors; a new root is filled in a critical section, and so is
//    the page that last_leaf.cpp adds. This is the proof for the relation's target block, and the
//    one that stock uses for it.
//
// 2. The block has not been recycled since a page of the tree was seen to hold its downlink. It is
//    then still that page: live, or marked as half-dead or deleted, which the caller tests.
//
// Deletion removes the downlink first, and later stamps the page with the next transaction id. The
// page is recycled only once the removal horizon has passed that stamp. Take a snapshot from before
// the downlink was read: its xmax is at most the stamp. Now take any snapshot with the same xmax
// that this session holds. Until that one was taken the horizon was at most its xmax, because no
// later transaction had ended, and since then its xmin has held the horizon back. So the second
// proof lasts for as long as the active snapshot keeps one xmax: a "period". A scan's own snapshot,
// which need not be an MVCC one, plays no part. (An equal xmin would prove nothing: it can come
// from another database, whose transactions do not hold this one's horizon back.)
//
// - Any catalog change ends the period. That covers a file that is rebuilt in place, and an xmax
//   that comes round again, as it cannot before VACUUM has recorded that it froze the table.
// - A temporary table's horizon ignores snapshots, but only its own session can vacuum it, and not
//   within a transaction. Its period is the transaction.
// - A standby has no periods. The primary recycles by its own horizon, and replay protects only the
//   queries that are running, by waiting for them or cancelling them.
//
// In a later period the downlink must be read again. The remembered parent could itself be an
// orphan by now, but not if it has the LSN that it had when a descent from the root reached it:
// every change to an inner page of a logged index raises its LSN, and a recycled page starts at
// zero. It then holds the same downlinks, and going on to the child is a step of stock's own
// descent. (Where a whole branch is deleted, the parent goes before the child.)
//
// Leans on _bt_split, _bt_unlink_halfdead_page and BTPageIsRecyclable.
#pragma once

#include "pg/catalog.h"
#include "pg/compat.h"

namespace seqcache::btree {

class DownlinkProof {
  public:
    // Whether the session holds a snapshot that keeps pages from being recycled under a descent.
    static bool is_provable() {
        return ActiveSnapshotSet() && GetActiveSnapshot()->snapshot_type == SNAPSHOT_MVCC;
    }

    // For a locked parent that a descent from the root has just reached.
    DownlinkProof(Relation index, Buffer parent);

    // Whether the parent's children can be trusted while the active snapshot is held. This may read
    // the parent, so the caller must hold no lock on any page of the index.
    bool holds(Relation index) {
        const uint64 period = current_period(index);
        return likely(period == period_ && period != kNoPeriod) || renew(index, period);
    }

    BlockNumber parent() const { return parent_; }
    bool operator==(const DownlinkProof& other) const {
        return period_ == other.period_ && lsn_ == other.lsn_;
    }

  private:
    static constexpr uint64 kNoPeriod = 0;

    // A number that stays the same throughout a period, and differs between any two.
    static uint64 current_period(Relation index) {
        Assert(is_provable());
        const SnapshotData* snapshot = GetActiveSnapshot();
        if (snapshot->takenDuringRecovery) return kNoPeriod;
        return pg::catalog_epoch << 32 |
               (RelationUsesLocalBuffers(index) ? pg::local_transaction() : snapshot->xmax);
    }

    // Carries the proof over into another period, if the parent still has its LSN.
    bool renew(Relation index, uint64 period);

    uint64 period_;
    XLogRecPtr lsn_;  // invalid if the parent's LSN proves nothing
    BlockNumber parent_;
};

}  // namespace seqcache::btree
