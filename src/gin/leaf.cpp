#include "gin/leaf.h"

namespace seqcache::gin {
namespace {

constexpr int kLongestList = GinMaxItemSize;

// Returns null if the rows are too many for a tuple.
GinPostingList* pack(ItemPointerData* rows, int count) {
    constexpr int kMostBytesPerRow = 7;
    if (count > kLongestList) return nullptr;
    const int most = static_cast<int>(sizeof(GinPostingList)) + count * kMostBytesPerRow + 2;
    int packed = 0;
    GinPostingList* list =
        ginCompressPostingList(rows, count, std::min(most, kLongestList), &packed);
    return packed == count ? list : nullptr;
}

// A list with further rows after its last one. `rows` begins with that.
GinPostingList* extend(const GinPostingList* old, ItemPointerData* rows, int count) {
    const GinPostingList* more = pack(rows, count);
    if (more == nullptr) return nullptr;
    const Size old_size = offsetof(GinPostingList, bytes) + old->nbytes;
    auto* list = static_cast<GinPostingList*>(palloc(old_size + more->nbytes + 1));
    memcpy(list, old, old_size);
    memcpy(list->bytes + old->nbytes, more->bytes, more->nbytes);
    list->nbytes += more->nbytes;
    list->bytes[list->nbytes] = 0;  // padding, if the size is odd
    return list;
}

// The tuple for a group, together with the rows of its key's old tuple, if any. Returns null if
// that would be too large. Mirrors addItemPointersToLeafTuple and buildFreshLeafTuple.
IndexTuple form_tuple(GinState* state, const Group& group, IndexTuple old) {
    if (group.count > kLongestList) return nullptr;
    Datum key = group.key.value;
    GinNullCategory category = group.key.category;
    if (old != nullptr) key = gintuple_get_key(state, old, &category);

    int count = old != nullptr ? GinGetNPosting(old) : 0;
    GinPostingList* list = nullptr;
    if (count == 0) {
        count = group.count;
        list = pack(group.rows, count);
    } else {
        const auto* old_list = reinterpret_cast<GinPostingList*>(GinGetPosting(old));
        ItemPointerData last = pg::last_row_of(old_list);
        Assert(ItemPointerEquals(
            &last, &ginReadTuple(state, group.key.column, old, &count)[GinGetNPosting(old) - 1]));
        if (ginCompareItemPointers(&last, group.rows) < 0) {
            auto* rows = pg::make_array<ItemPointerData>(group.count + 1);
            rows[0] = last;
            std::copy_n(group.rows, group.count, rows + 1);
            list = extend(old_list, rows, group.count + 1);
            count += group.count;
        } else {
            ItemPointerData* old_rows = ginReadTuple(state, group.key.column, old, &count);
            ItemPointerData* rows =
                ginMergeItemPointers(group.rows, group.count, old_rows, count, &count);
            list = pack(rows, count);
            pfree(rows);
            pfree(old_rows);
        }
    }
    if (list == nullptr) return nullptr;
    IndexTuple tuple =
        GinFormTuple(state, group.key.column, key, category, reinterpret_cast<char*>(list),
                     SizeOfGinPostingList(list), count, false);
    pfree(list);
    return tuple;
}

void add_tuple(Page page, IndexTuple tuple, OffsetNumber offset, Relation index) {
    if (PageAddItem(page, reinterpret_cast<char*>(tuple), IndexTupleSize(tuple), offset, false,
                    false) == InvalidOffsetNumber) {
        elog(ERROR, "could not add an entry to index \"%s\"", RelationGetRelationName(index));
    }
}

}  // namespace

Leaf::Leaf(Keys& keys, const Key& first) : keys_(keys) {
    GinBtreeData search;
    ginPrepareEntryScan(&search, first.column, first.value, first.category, keys.state());
    stack_ = pg::find_gin_leaf(&search);
    page_ = BufferGetPage(stack_->buffer);
    last_ = PageGetMaxOffsetNumber(page_);
    room_ = static_cast<int>(PageGetFreeSpace(page_));
}

// Moves to the first key that is not below this one, and returns whether it is equal.
bool Leaf::seek(const Key& key) {
    for (int end = last_ + 1; position_ < end;) {
        const int middle = (position_ + end) / 2;
        const int order = keys_.compare(key, keys_.key_of(tuple_at(middle)));
        if (order == 0) {
            position_ = middle;
            return true;
        }
        if (order > 0) {
            position_ = middle + 1;
        } else {
            end = middle;
        }
    }
    return false;
}

// Mirrors ginEntryInsert and entryIsEnoughSpace.
Leaf::Verdict Leaf::plan(const Group& group) {
    if (!covers(group.key)) return Verdict::Beyond;
    // Another group may have the same key, and a plan must not hold that twice.
    if (group.key.kind == Key::Kind::Compressed || GinPageIsIncompleteSplit(page_))
        return Verdict::ForServer;
    IndexTuple old = seek(group.key) ? tuple_at(position_) : nullptr;
    if (old != nullptr && GinIsPostingTree(old)) {
        tree_changes_.push_back({GinGetPostingTree(old), &group});
        position_++;
        return Verdict::Planned;
    }
    if (old != nullptr && !GinItupIsCompressed(old)) return Verdict::ForServer;
    IndexTuple tuple = form_tuple(keys_.state(), group, old);
    if (tuple == nullptr) return Verdict::ForServer;

    const int size = IndexTupleSize(tuple);
    const int growth = old != nullptr ? size - static_cast<int>(MAXALIGN(IndexTupleSize(old)))
                                      : size + static_cast<int>(sizeof(ItemIdData));
    if (growth > room_) return Verdict::ForServer;
    room_ -= std::max(growth, 0);
    changed_bytes_ += size;
    changes_.push_back({tuple, static_cast<OffsetNumber>(position_), old != nullptr});
    if (old != nullptr) position_++;
    return Verdict::Planned;
}

void Leaf::write() {
    // What a record costs besides its tuple, as bytes of an image that take as long to write.
    constexpr Size kRecordCost = 128;
    if (changes_.empty()) return;
    const bool logged = RelationNeedsWAL(keys_.index());
    const bool is_image_cheaper =
        changed_bytes_ + changes_.size() * kRecordCost > static_cast<Size>(BLCKSZ - room_);
    if (changes_.size() > 1 && is_image_cheaper &&
        (!logged || wal_compression == WAL_COMPRESSION_NONE)) {
        write_image();
    } else {
        write_records(logged);
    }
}

void Leaf::write_image() {
    PGAlignedBlock block;
    Page image = block.data;
    GinInitPage(image, GinPageGetOpaque(page_)->flags, BLCKSZ);
    *GinPageGetOpaque(image) = *GinPageGetOpaque(page_);
    PageSetLSN(image, PageGetLSN(page_));
    int offset = FirstOffsetNumber;
    const auto copy_until = [&](int end) {
        for (; offset < end; offset++)
            add_tuple(image, tuple_at(offset), InvalidOffsetNumber, keys_.index());
    };
    for (const Change& change : changes_) {
        copy_until(change.offset);
        add_tuple(image, change.tuple, InvalidOffsetNumber, keys_.index());
        if (change.replaces) offset++;
    }
    copy_until(last_ + 1);

    START_CRIT_SECTION();
    memcpy(page_, image, BLCKSZ);
    MarkBufferDirty(stack_->buffer);
    if (RelationNeedsWAL(keys_.index())) log_newpage_buffer(stack_->buffer, true);
    END_CRIT_SECTION();
}

// From the last change to the first, so that the offsets hold. Mirrors entryExecPlaceToPage and
// ginPlaceToPage, for ginRedoInsertEntry.
void Leaf::write_records(bool logged) {
    for (int i = changes_.size() - 1; i >= 0; i--) {
        const Change& change = changes_[i];
        START_CRIT_SECTION();
        if (change.replaces) PageIndexTupleDelete(page_, change.offset);
        add_tuple(page_, change.tuple, change.offset, keys_.index());
        MarkBufferDirty(stack_->buffer);
        if (logged) {
            ginxlogInsert record{GIN_INSERT_ISLEAF};
            ginxlogInsertEntry entry{};
            entry.offset = change.offset;
            entry.isDelete = change.replaces;
            XLogBeginInsert();
            XLogRegisterData(reinterpret_cast<char*>(&record), sizeof(record));
            XLogRegisterBuffer(0, stack_->buffer, REGBUF_STANDARD);
            XLogRegisterBufData(0, reinterpret_cast<char*>(&entry),
                                offsetof(ginxlogInsertEntry, tuple));
            XLogRegisterBufData(0, reinterpret_cast<char*>(change.tuple),
                                IndexTupleSize(change.tuple));
            const XLogRecPtr lsn = XLogInsert(RM_GIN_ID, XLOG_GIN_INSERT);
            PageSetLSN(page_, lsn);
        }
        END_CRIT_SECTION();
    }
}

void Leaf::unlock() {
    LockBuffer(stack_->buffer, GIN_UNLOCK);
    freeGinBtreeStack(stack_);
}

void Leaf::add_to_posting_trees() const {
    for (const TreeChange& change : tree_changes_) {
        CHECK_FOR_INTERRUPTS();
        ginInsertItemPointers(keys_.index(), change.root, change.group->rows, change.group->count,
                              nullptr);
    }
}

}  // namespace seqcache::gin
