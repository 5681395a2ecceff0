// Stock spends most of its time for a GIN index here: it sorts the pending list's entries in a
// red-black tree, and adds each key with a descent of its own. This clean-up groups them by a hash
// and adds them a leaf at a time. It starts for stock's row and ends a pass where stock's work_mem
// would, so the tree gets the same keys in the same order, and splits where stock's does.
//
// Why that is safe:
// - It holds the lock that all clean-ups take, and like stock's it does not wait for it. So nobody
//   else removes pages from the list. VACUUM takes that lock to empty the list before it removes
//   dead rows from the tree, so none can get into the tree behind its back.
// - Pages leave the list only after their entries are in the tree, and a scan reads the list first.
//   After an error or a crash in between, entries are in both places. That is harmless, and the
//   next clean-up finds them in the tree already.
// - Only the list's last page can gain rows, and only under the metapage's lock. With that held the
//   page is compared with what was read. If it has gained any it stays, along with the pages on
//   which its first row begins: a scan must not find half a row in the list.
// - The caller's row skips the list. No snapshot can see it yet, so no scan needs all of its keys.
//
// Mirrors ginInsertCleanup.
#include "gin/cleanup.h"

#include "gin/tree.h"
#include "pg/gin_list.h"

namespace seqcache::gin {
namespace {

// As much of the list as is moved at once.
class Pass {
  public:
    Pass(Keys& keys, BlockNumber head) : keys_(keys), next_(head), row_start_(head) {}

    // Reads pages from the head on, and returns whether `tail` was among them.
    bool read(BlockNumber tail) {
        // Keeps the counts far from overflowing.
        constexpr int kMostEntries = 1 << 26;
        for (;;) {
            CHECK_FOR_INTERRUPTS();
            const bool ends_row = read_page();
            if (last_ == tail) return true;
            if (!ends_row) continue;
            if (stock_size_.bytes() >= pg::work_mem_bytes() || groups_.entry_count() > kMostEntries)
                return false;
            row_start_ = next_;
        }
    }

    Groups& groups() { return groups_; }

    // The page with which the list goes on. The metapage is locked.
    BlockNumber first_page_to_keep() const {
        const Buffer buffer = pg::lock_gin_page(keys_.index(), last_, GIN_SHARE);
        Page page = BufferGetPage(buffer);
        const BlockNumber kept = PageGetMaxOffsetNumber(page) == tuples_on_last_
                                     ? GinPageGetOpaque(page)->rightlink
                                     : row_start_;
        UnlockReleaseBuffer(buffer);
        return kept;
    }

  private:
    bool read_page() {
        last_ = next_;
        const Buffer buffer = pg::lock_gin_page(keys_.index(), last_, GIN_SHARE);
        Page page = BufferGetPage(buffer);
        Assert(GinPageIsList(page) && !GinPageIsDeleted(page));
        tuples_on_last_ = PageGetMaxOffsetNumber(page);
        const ItemPointerData* row = nullptr;
        for (int i = FirstOffsetNumber; i <= tuples_on_last_; i++) {
            auto* tuple = reinterpret_cast<IndexTuple>(PageGetItem(page, PageGetItemId(page, i)));
            if (row == nullptr || memcmp(row, &tuple->t_tid, sizeof(*row)) != 0) {
                row = &tuple->t_tid;
                groups_.start_row(*row);
            }
            const Key key = keys_.key_of(tuple);
            stock_size_.count_entry(groups_.add(key), key.stored_size());
        }
        next_ = GinPageGetOpaque(page)->rightlink;
        const bool ends_row = GinPageHasFullRow(page);
        UnlockReleaseBuffer(buffer);
        return ends_row;
    }

    Keys& keys_;
    Groups groups_;
    pg::GinAccumulatorSize stock_size_;
    BlockNumber next_;
    BlockNumber row_start_;  // where the last page's first row begins
    BlockNumber last_ = InvalidBlockNumber;
    OffsetNumber tuples_on_last_ = 0;
};

}  // namespace

bool clean_up(Keys& keys, const IndexTuple* row, int count) {
    Relation index = keys.index();
    if (!ConditionalLockPage(index, GIN_METAPAGE_BLKNO, ExclusiveLock)) return false;
    const GinMetaPageData list = pg::read_gin_list(index);
    if (list.head == InvalidBlockNumber) {
        UnlockPage(index, GIN_METAPAGE_BLKNO, ExclusiveLock);
        return false;
    }
    MemoryContext memory = AllocSetContextCreate(CurrentMemoryContext, "seqcache GIN clean-up",
                                                 ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(memory);
    BlockNumber head = list.head;
    for (bool is_last = false; !is_last; MemoryContextReset(memory)) {
        Pass pass(keys, head);
        is_last = pass.read(list.tail);
        if (is_last) {
            pass.groups().start_row(row[0]->t_tid);
            for (int i = 0; i < count; i++) pass.groups().add(keys.key_of(row[i]));
        }
        add_to_tree(keys, pass.groups(), StockOrder::Sorted);

        const Buffer meta = pg::lock_gin_page(index, GIN_METAPAGE_BLKNO, GIN_EXCLUSIVE);
        head = pass.first_page_to_keep();
        pg::drop_gin_list_pages(index, meta, head);
        UnlockReleaseBuffer(meta);
    }
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(memory);
    UnlockPage(index, GIN_METAPAGE_BLKNO, ExclusiveLock);
    IndexFreeSpaceMapVacuum(index);
    return true;
}

}  // namespace seqcache::gin
