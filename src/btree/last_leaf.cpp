// Splits the rightmost leaf. Mirrors _bt_split, and the steps around it in _bt_insertonpg.
//
// This is stock's split for an entry that comes after all of the leaf's items, except that more
// entries follow that one onto the new page. Its record, XLOG_BTREE_SPLIT_R, carries all of the new
// page's items anyway. Leans on btree_xlog_split, which makes that page from them, and the left one
// from the high key and the old items before the split point. So replay sees no difference.
//
// - The leaf has a downlink, which the new page's will follow. A hint could name a rightmost leaf
//   whose own split was never finished, so the leaf is always reached by stock's descent.
// - No entry has a duplicate. The descent ends at the first leaf that could hold the first entry's
//   key, no leaf follows it, and the entry comes after its last item. The others are higher still.
//   Any writer of such a key needs the lock on this leaf or on the new one, and then sees them.
// - All that can fail comes before the new page is taken: comparisons, allocations, the test for
//   serializable conflicts, and building both pages. The page gets its items in the critical
//   section that links and logs it. So a rightmost page with items is in the tree, as linkage.h
//   requires.
// - An error or a crash after that leaves an incomplete split, like stock's. Readers follow the
//   right link, and the next writer that descends to the left page adds the downlink.
// - The new page is unlocked for a moment before it has a downlink. The left one stays locked, so
//   only VACUUM or an old hint can reach it, and they find what a crash would have left. VACUUM
//   deletes no rightmost page, and nobody splits a page that was reached by a hint.
// - Items move only to the right, as scans in either direction expect of a split, and under
//   VACUUM's cycle id. Leans on btvacuumpage, which follows such items to an earlier block.
#include "btree/last_leaf.h"

#include "pg/assertions.h"
#include "pg/btree_splits.h"
#include "pg/compat.h"

namespace seqcache::btree {
namespace {

// Replay goes by the line pointer's length, and PrivateLeaf by the item's own.
bool is_intact(IndexTuple item, const ItemIdData* pointer) {
    const Size size = IndexTupleSize(item);
    return size == ItemIdGetLength(pointer) && size == MAXALIGN(size) && size > sizeof(*item);
}

// Stock raises an error for a larger entry. Mirrors _bt_check_third_page.
bool have_legal_sizes(const IndexTuple* entries, int count) {
    return std::all_of(entries, entries + count, [](IndexTuple entry) {
        return IndexTupleSize(entry) <= pg::max_entry_size();
    });
}

}  // namespace

LastLeaf::LastLeaf(Relation index, Relation table, IndexTuple entry)
    : index_(index), table_(table), key_(_bt_mkscankey(index, entry)) {
    // Mirrors _bt_doinsert: without its row, a unique key equals every version of itself.
    if (index->rd_index->indisunique) key_->scantid = nullptr;
    stack_ = pg::search_to_write(index, table, key_, &buffer_);
}

std::optional<int> LastLeaf::read_items(IndexTuple* items) const {
    Page leaf = page();
    const int count = PageGetMaxOffsetNumber(leaf);
    if (stack_ == nullptr || !P_RIGHTMOST(BTPageGetOpaque(leaf)) ||
        count > static_cast<int>(MaxIndexTuplesPerPage)) {
        return std::nullopt;
    }
    for (int i = 0; i < count; i++) {
        const ItemIdData* pointer = PageGetItemId(leaf, FirstOffsetNumber + i);
        if (!ItemIdIsNormal(pointer)) return std::nullopt;
        items[i] = item_at(leaf, FirstOffsetNumber + i);
        if (!is_intact(items[i], pointer) || BTreeTupleIsPosting(items[i])) return std::nullopt;
    }
    if (count > 0 && _bt_compare(index_, key_, leaf, count) <= 0) return std::nullopt;
    return count;
}

std::optional<BlockNumber> LastLeaf::split(const IndexTuple* items, int kept, int count) {
    if constexpr (pg::kHasAssertions) assert_may_split(items, kept, count);
    // Replay adds the items in this order. Leans on btree_mask, which hides the cycle id and the
    // marks on dead items from wal_consistency_checking, but not the items' places.
    PrivateLeaf left;
    PrivateLeaf right;
    IndexTuple high_key = _bt_truncate(index_, items[kept - 1], items[kept], key_);
    const bool fits = left.append(&high_key, 1) && left.append(items, kept) &&
                      have_legal_sizes(items + kept, count - kept) &&
                      right.append(items + kept, count - kept);
    pfree(high_key);
    if (!fits) {
        release();
        return std::nullopt;
    }
    if constexpr (pg::kHasAssertions) assert_built(left.page(), right.page(), items, kept, count);

    // Whoever has read past the last key holds a predicate lock on this leaf.
    CheckForSerializableConflictIn(index_, nullptr, block());
    const Buffer added = link_and_log(left, right);
    if constexpr (pg::kHasAssertions) assert_linked(added);
    const BlockNumber added_block = BufferGetBlockNumber(added);
    PredicateLockPageSplit(index_, block(), added_block);
    _bt_relbuf(index_, added);

    pg::finish_split(index_, table_, buffer_, stack_);
    free_search();
    RelationSetTargetBlock(index_, added_block);
    return added_block;
}

// Returns the new page, locked. Nothing after its allocation may raise an error.
Buffer LastLeaf::link_and_log(PrivateLeaf& left, PrivateLeaf& right) {
    const Buffer added = pg::allocate_btree_page(index_, table_);
    START_CRIT_SECTION();
    Page left_page = page();
    Page right_page = BufferGetPage(added);

    // Only now: a VACUUM that began a moment ago may have passed the new page's block already.
    const BTCycleId cycle = _bt_vacuum_cycleid(index_);
    *left.opaque() = {BTPageGetOpaque(left_page)->btpo_prev, BufferGetBlockNumber(added), 0,
                      BTP_LEAF | BTP_INCOMPLETE_SPLIT, cycle};
    *right.opaque() = {block(), P_NONE, 0, BTP_LEAF, cycle};

    xl_btree_split record{};
    // The left page has one item more than it keeps, its high key.
    record.firstrightoff = PageGetMaxOffsetNumber(left.page());
    record.newitemoff = PageGetMaxOffsetNumber(left_page) + 1;

    // XLogInsert goes by the old LSN to decide whether the page needs an image.
    const XLogRecPtr old_lsn = PageGetLSN(left_page);
    PageSetLSN(left.page(), old_lsn);
    memcpy(left_page, left.page(), BLCKSZ);
    memcpy(right_page, right.page(), BLCKSZ);
    MarkBufferDirty(buffer_);
    MarkBufferDirty(added);

    if (RelationNeedsWAL(index_)) {
        IndexTuple high_key = item_at(left_page, P_HIKEY);
        const auto* header = reinterpret_cast<PageHeader>(right_page);
        XLogBeginInsert();
        XLogRegisterData(reinterpret_cast<char*>(&record), SizeOfBtreeSplit);
        XLogRegisterBuffer(0, buffer_, REGBUF_STANDARD);
        XLogRegisterBufData(0, reinterpret_cast<char*>(high_key), IndexTupleSize(high_key));
        XLogRegisterBuffer(1, added, REGBUF_WILL_INIT);
        // Leans on _bt_restore_page, which takes the items as they lie, the last one first.
        XLogRegisterBufData(1, right_page + header->pd_upper,
                            header->pd_special - header->pd_upper);
        const XLogRecPtr lsn = XLogInsert(RM_BTREE_ID, XLOG_BTREE_SPLIT_R);
        PageSetLSN(left_page, lsn);
        PageSetLSN(right_page, lsn);
    }
    END_CRIT_SECTION();
    return added;
}

void LastLeaf::release() {
    _bt_relbuf(index_, buffer_);
    free_search();
}

void LastLeaf::free_search() {
    _bt_freestack(stack_);
    pfree(key_);
}

}  // namespace seqcache::btree
