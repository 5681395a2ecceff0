// Changes a leaf and logs the change, with the server's own kinds of WAL record.
//
// A run is logged either as one XLOG_BTREE_INSERT_LEAF for each entry, exactly as stock logs it, or
// as one image of the finished page. The choice affects only time and WAL volume. Either way the
// page is changed and logged in one critical section under its exclusive lock, and Leaf::plan has
// made sure that the entries fit. After a crash the leaf has some leading part of the run, as it
// would after stock's inserts; the rows are then uncommitted.
//
// Old items keep their order and their marks, and only move to higher offsets, as in any insert. A
// logged page gets a new LSN. So a scan that comes back to mark dead entries finds what it would
// after stock's inserts.
#include "btree/leaf.h"
#include "btree/private_leaf.h"
#include "pg/assertions.h"

namespace seqcache::btree {
namespace {

// What one record takes besides its tuple or image: headers, a block reference and padding.
constexpr Size kRecordOverhead = 48;

// A record takes longer than its bytes in an image do, so appends choose an image a little sooner.
constexpr Size kAppendOverhead = 2 * kRecordOverhead;

}  // namespace

void Leaf::write(const Plan& plan) {
    Size bytes = 0;
    for (int i = 0; i < plan.count; i++) bytes += IndexTupleSize(plan.entries[i]);
    const bool logged = RelationNeedsWAL(index_.rel);
    const Size room_before = room();
    const Size image_size = BLCKSZ - room_before + bytes + plan.count * sizeof(ItemIdData);
    const Size overhead = is_rightmost() ? kAppendOverhead : kRecordOverhead;
    // Compressing an image with pglz takes longer than writing a page's worth of records.
    const bool prefers_records =
        wal_compression == WAL_COMPRESSION_PGLZ || bytes + plan.count * overhead <= image_size;
    // The first record after a checkpoint carries an image anyway.
    const bool as_records =
        logged && (plan.count == 1 || (prefers_records && !XLogCheckBufferNeedsBackup(buffer_)));
    if constexpr (pg::kHasAssertions) assert_may_write(plan);
    START_CRIT_SECTION();
    MarkBufferDirty(buffer_);
    if (as_records) {
        add_and_log_each(plan);
    } else {
        merge(plan, bytes);
        if (logged) log_newpage_buffer(buffer_, true);
    }
    END_CRIT_SECTION();
    if constexpr (pg::kHasAssertions) assert_written(plan, room_before);
}

// Moves each line pointer only once. Mirrors PageAddItemExtended.
void Leaf::merge(const Plan& plan, Size bytes) {
    Assert(CritSectionCount > 0);
    auto* header = reinterpret_cast<PageHeader>(page_);
    header->pd_lower += plan.count * sizeof(ItemIdData);
    header->pd_upper -= bytes;
    Assert(header->pd_lower <= header->pd_upper);

    Size position = header->pd_upper;
    int unmoved = end_;
    for (int i = plan.count - 1; i >= 0; i--) {
        IndexTuple tuple = plan.entries[i];
        const int offset = plan.offsets[i];
        ItemId pointer = PageGetItemId(page_, offset);
        if (offset < unmoved)
            memmove(pointer + i + 1, pointer, (unmoved - offset) * sizeof(*pointer));
        unmoved = offset;
        const Size size = IndexTupleSize(tuple);
        pointer[i] = {static_cast<unsigned>(position), LP_NORMAL, static_cast<unsigned>(size)};
        copy_item(page_ + position, tuple, size);
        position += size;
    }
    Assert(position == header->pd_upper + bytes);
}

// Any record may carry an image of the page, so each must be logged before the next tuple is added.
// Mirrors the leaf case of _bt_insertonpg, for btree_xlog_insert.
void Leaf::add_and_log_each(const Plan& plan) {
    Assert(CritSectionCount > 0);
    for (int i = 0; i < plan.count; i++) {
        char* tuple = reinterpret_cast<char*>(plan.entries[i]);
        const Size size = IndexTupleSize(plan.entries[i]);
        xl_btree_insert record{static_cast<OffsetNumber>(plan.offsets[i] + i)};
        if (PageAddItem(page_, tuple, size, record.offnum, false, false) == InvalidOffsetNumber) {
            elog(PANIC, "could not add an entry to index \"%s\"",
                 RelationGetRelationName(index_.rel));
        }
        XLogBeginInsert();
        XLogRegisterData(reinterpret_cast<char*>(&record), SizeOfBtreeInsert);
        XLogRegisterBuffer(0, buffer_, REGBUF_STANDARD);
        XLogRegisterBufData(0, tuple, static_cast<int>(size));
        const XLogRecPtr lsn = XLogInsert(RM_BTREE_ID, XLOG_BTREE_INSERT_LEAF);
        PageSetLSN(page_, lsn);
    }
}

}  // namespace seqcache::btree
