// The server's way to shorten a pending list is not exported, so this writes its WAL record.
//
// A scan enters the list under the metapage's lock, and locks each page before it lets go of the
// one before. Pages are locked here in that order too, and stay locked until they are marked, so no
// scan is overtaken and none can reach a freed page.
//
// Mirrors shiftList, for ginRedoDeleteListPages.
#include "pg/gin_list.h"

namespace seqcache::pg {
namespace {

// As many of the list's first pages as one record can hold.
struct Front {
    std::array<Buffer, GIN_NDELETE_AT_ONCE> buffers;
    std::array<BlockNumber, GIN_NDELETE_AT_ONCE> blocks;
    ginxlogDeleteListPages record;  // their number, and the list without them
};

Front lock_front(Relation index, const GinMetaPageData* list, BlockNumber kept) {
    Front front{};
    GinMetaPageData& rest = front.record.metadata;
    memcpy(&rest, list, sizeof(rest));
    for (int32& i = front.record.ndeleted; i < GIN_NDELETE_AT_ONCE && rest.head != kept; i++) {
        front.blocks[i] = rest.head;
        front.buffers[i] = lock_gin_page(index, rest.head, GIN_EXCLUSIVE);
        const GinPageOpaqueData* page = GinPageGetOpaque(BufferGetPage(front.buffers[i]));
        Assert((page->flags & GIN_LIST) != 0 && rest.nPendingPages > 0);
        rest.head = page->rightlink;
        rest.nPendingPages--;
        rest.nPendingHeapTuples -= page->maxoff;
    }
    if (rest.head == InvalidBlockNumber) {
        rest.tail = InvalidBlockNumber;
        rest.tailFreeSize = rest.nPendingPages = 0;
        rest.nPendingHeapTuples = 0;
    }
    return front;
}

void cut_off(Relation index, Buffer meta, Front& front) {
    const int count = front.record.ndeleted;
    const bool logged = RelationNeedsWAL(index);
    if (logged) XLogEnsureRecordSpace(count, 0);
    Page metapage = BufferGetPage(meta);
    GinMetaPageData* list = GinPageGetMeta(metapage);

    START_CRIT_SECTION();
    memcpy(list, &front.record.metadata, sizeof(*list));
    // An index that was made before version 11 may count the metadata as free space.
    reinterpret_cast<PageHeader>(metapage)->pd_lower = reinterpret_cast<char*>(list + 1) - metapage;
    MarkBufferDirty(meta);
    for (int i = 0; i < count; i++) {
        GinPageGetOpaque(BufferGetPage(front.buffers[i]))->flags = GIN_DELETED;
        MarkBufferDirty(front.buffers[i]);
    }
    if (logged) {
        XLogBeginInsert();
        XLogRegisterData(reinterpret_cast<char*>(&front.record), sizeof(front.record));
        XLogRegisterBuffer(0, meta, REGBUF_WILL_INIT | REGBUF_STANDARD);
        for (int i = 0; i < count; i++)
            XLogRegisterBuffer(i + 1, front.buffers[i], REGBUF_WILL_INIT);
        const XLogRecPtr lsn = XLogInsert(RM_GIN_ID, XLOG_GIN_DELETE_LISTPAGE);
        PageSetLSN(metapage, lsn);
        for (int i = 0; i < count; i++) PageSetLSN(BufferGetPage(front.buffers[i]), lsn);
    }
    END_CRIT_SECTION();
}

}  // namespace

GinMetaPageData read_gin_list(Relation index) {
    const Buffer meta = lock_gin_page(index, GIN_METAPAGE_BLKNO, GIN_SHARE);
    const GinMetaPageData list = *GinPageGetMeta(BufferGetPage(meta));
    UnlockReleaseBuffer(meta);
    return list;
}

void drop_gin_list_pages(Relation index, Buffer meta, BlockNumber kept) {
    const GinMetaPageData* list = GinPageGetMeta(BufferGetPage(meta));
    while (list->head != kept) {
        Front front = lock_front(index, list, kept);
        cut_off(index, meta, front);
        const int count = front.record.ndeleted;
        for (int i = 0; i < count; i++) UnlockReleaseBuffer(front.buffers[i]);
        for (int i = 0; i < count; i++) RecordFreeIndexPage(index, front.blocks[i]);
    }
}

}  // namespace seqcache::pg
