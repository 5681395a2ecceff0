// The invariants of a write to a leaf. Order is judged by the server's comparison, not by ours.
#include "btree/leaf.h"
#include "pg/assertions.h"

#ifdef USE_ASSERT_CHECKING

namespace seqcache::btree {

void Leaf::assert_may_write(const Plan& plan) const {
    Assert(pg::is_write_locked(buffer_) && !RecoveryInProgress());
    Assert(CheckRelationLockedByMe(index_.rel, RowExclusiveLock, true));
    Assert(is_live_leaf(page_) && opaque_->btpo_level == 0 && !P_INCOMPLETE_SPLIT(opaque_));
    Assert(end_ == PageGetMaxOffsetNumber(page_) + 1);
    Assert(plan.count > 0 && end_ - 1 + plan.count <= static_cast<int>(MaxIndexTuplesPerPage));

    Size space = 0;
    for (int i = 0; i < plan.count; i++) {
        IndexTuple entry = plan.entries[i];
        const Size size = IndexTupleSize(entry);
        Assert(size == MAXALIGN(size) && size <= pg::max_entry_size());
        Assert(!BTreeTupleIsPivot(entry) && !BTreeTupleIsPosting(entry));
        Assert(ItemPointerIsValid(&entry->t_tid));
        Assert(plan.offsets[i] >= (i == 0 ? P_FIRSTDATAKEY(opaque_) : plan.offsets[i - 1]));
        Assert(plan.offsets[i] <= end_);
        space += space_for(entry);
    }
    Assert(space <= room());
}

void Leaf::assert_written(const Plan& plan, Size room_before) const {
    Relation rel = index_.rel;
    const int last = PageGetMaxOffsetNumber(page_);
    Assert(pg::is_write_locked(buffer_) && pg::is_dirty(buffer_));
    Assert(!RelationNeedsWAL(rel) || PageGetLSN(page_) == XactLastRecEnd);
    Assert(last == end_ - 1 + plan.count);

    Size space = 0;
    for (int i = 0; i < plan.count; i++) {
        IndexTuple entry = plan.entries[i];
        const int offset = plan.offsets[i] + i;
        const ItemIdData* pointer = PageGetItemId(page_, offset);
        Assert(ItemIdIsNormal(pointer) && ItemIdGetLength(pointer) == IndexTupleSize(entry));
        Assert(memcmp(item_at(page_, offset), entry, IndexTupleSize(entry)) == 0);
        space += space_for(entry);

        BTScanInsert key = _bt_mkscankey(rel, entry);
        Assert(key->heapkeyspace);
        // A unique key differs from its neighbours even without its row's address.
        if (unique_) key->scantid = nullptr;
        const auto against = [&](int other) { return _bt_compare(rel, key, page_, other); };
        Assert(offset == P_FIRSTDATAKEY(opaque_) || against(offset - 1) > 0);
        Assert(offset == last || against(offset + 1) < 0);
        Assert(is_rightmost() || against(P_HIKEY) < (unique_ ? 0 : 1));
        pfree(key);
    }
    Assert(room() == room_before - space);
}

}  // namespace seqcache::btree

#endif
