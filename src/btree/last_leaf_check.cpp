// The invariants of a split. Order is judged by the server's comparison, and the pages' bytes by
// the server's way of adding items.
#include "btree/last_leaf.h"
#include "pg/assertions.h"
#include "pg/compat.h"

#ifdef USE_ASSERT_CHECKING

namespace seqcache::btree {
namespace {

// Mirrors btree_xlog_split. The high key is null for the right page.
void assert_as_replayed(Page page, IndexTuple high_key, const IndexTuple* items, int count) {
    PrivateLeaf replayed;
    const auto add = [&](IndexTuple item) {
        const OffsetNumber offset = PageAddItem(replayed.page(), reinterpret_cast<Item>(item),
                                                IndexTupleSize(item), 0, false, false);
        Assert(offset != InvalidOffsetNumber);
    };
    if (high_key != nullptr) add(high_key);
    std::for_each(items, items + count, add);
    Assert(memcmp(page, replayed.page(), BLCKSZ) == 0);
}

// How the item compares with the one at the offset.
int compare(Relation index, IndexTuple item, bool with_row, Page page, int offset) {
    BTScanInsert key = _bt_mkscankey(index, item);
    if (!with_row) key->scantid = nullptr;
    const int order = _bt_compare(index, key, page, offset);
    pfree(key);
    return order;
}

}  // namespace

void LastLeaf::assert_may_split(const IndexTuple* items, int kept, int count) const {
    BTPageOpaque opaque = BTPageGetOpaque(page());
    Assert(pg::is_write_locked(buffer_) && !RecoveryInProgress() && CritSectionCount == 0);
    Assert(CheckRelationLockedByMe(index_, RowExclusiveLock, true));
    Assert(key_->heapkeyspace && stack_ != nullptr);
    Assert(is_live_leaf(page()) && opaque->btpo_level == 0 && P_RIGHTMOST(opaque));
    Assert(!P_ISROOT(opaque) && !P_INCOMPLETE_SPLIT(opaque));

    const int old = PageGetMaxOffsetNumber(page());
    Assert(0 < kept && kept <= old && old < count);
    for (int i = 0; i < count; i++) {
        Assert(i >= old || items[i] == item_at(page(), FirstOffsetNumber + i));
        Assert(IndexTupleSize(items[i]) <= pg::max_entry_size());
        Assert(!BTreeTupleIsPivot(items[i]) && !BTreeTupleIsPosting(items[i]));
        Assert(ItemPointerIsValid(&items[i]->t_tid));
    }
}

void LastLeaf::assert_built(Page left, Page right, const IndexTuple* items, int kept,
                            int count) const {
    IndexTuple high_key = item_at(left, P_HIKEY);
    Assert(BTreeTupleIsPivot(high_key) && BTreeTupleGetNAtts(high_key, index_) > 0);
    assert_as_replayed(left, high_key, items, kept);
    assert_as_replayed(right, nullptr, items + kept, count - kept);

    // A unique key differs from the one before it even without its row's address.
    const bool with_row = !index_->rd_index->indisunique;
    const int old = PageGetMaxOffsetNumber(page());
    Assert(compare(index_, items[old], with_row, page(), old) > 0);
    for (int i = old + 1; i < count; i++) {
        Assert(compare(index_, items[i], with_row, right, i - kept) > 0);
    }
}

void LastLeaf::assert_linked(Buffer right) const {
    Page right_page = BufferGetPage(right);
    BTPageOpaque before = BTPageGetOpaque(page());
    BTPageOpaque after = BTPageGetOpaque(right_page);
    for (const Buffer buffer : {buffer_, right}) {
        Assert(pg::is_write_locked(buffer) && pg::is_dirty(buffer));
        Assert(is_live_leaf(BufferGetPage(buffer)));
        Assert(!RelationNeedsWAL(index_) || PageGetLSN(BufferGetPage(buffer)) == XactLastRecEnd);
    }
    Assert(before->btpo_next == BufferGetBlockNumber(right) && after->btpo_prev == block());
    Assert(P_INCOMPLETE_SPLIT(before) && !P_INCOMPLETE_SPLIT(after) && P_RIGHTMOST(after));
    Assert(before->btpo_cycleid == after->btpo_cycleid);
    Assert(_bt_check_natts(index_, true, page(), P_HIKEY));

    IndexTuple last_left = item_at(page(), PageGetMaxOffsetNumber(page()));
    Assert(compare(index_, last_left, true, page(), P_HIKEY) <= 0);
    Assert(compare(index_, item_at(right_page, FirstOffsetNumber), true, page(), P_HIKEY) > 0);
}

}  // namespace seqcache::btree

#endif
