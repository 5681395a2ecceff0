// Decides where entries go. leaf_write.cpp puts them there.
#include "btree/leaf.h"

#include "btree/search.h"
#include "counters/counters.h"
#include "pg/buffers.h"
#include "settings/settings.h"

namespace seqcache::btree {
namespace {

// The caller may hold the lock on the left sibling, since locks are taken from left to right.
std::optional<ItemPointerData> first_row_on(Relation index, BlockNumber leaf) {
    const Buffer buffer = _bt_relandgetbuf(index, InvalidBuffer, leaf, BT_READ);
    Page page = BufferGetPage(buffer);
    const int first = P_FIRSTDATAKEY(BTPageGetOpaque(page));
    const int last = PageGetMaxOffsetNumber(page);
    std::optional<ItemPointerData> row;
    if (is_live_leaf(page) && first <= last) {
        row = *BTreeTupleGetHeapTID(item_at(page, first));
    }
    _bt_relbuf(index, buffer);
    return row;
}

}  // namespace

Leaf::Leaf(Index& index, Relation table, IndexTuple entry)
    : index_(index), unique_(index.is_unique()) {
    Relation rel = index.rel;

    if (index.growing_right && try_rightmost(entry)) return;

    if (index.growing_right || !try_map(entry)) {
        // Stock asserts that there is no target block when it finishes a split with no stack.
        RelationSetTargetBlock(rel, InvalidBlockNumber);
        BTScanInsert key = _bt_mkscankey(rel, entry);
        // This leads to the first leaf that could hold the key, whose lock all its writers take.
        if (unique_) key->scantid = nullptr;
        use(pg::descend_to_write(rel, table, key));
        pfree(key);
    }
    index.growing_right = P_RIGHTMOST(opaque_);
    if (index.growing_right) RelationSetTargetBlock(rel, BufferGetBlockNumber(buffer_));
}

void Leaf::use(Buffer buffer) {
    buffer_ = buffer;
    page_ = BufferGetPage(buffer);
    opaque_ = BTPageGetOpaque(page_);
    end_ = PageGetMaxOffsetNumber(page_) + 1;
}

// A leaf has no low key, but an item before the entry proves that no leaf to the left could take
// it. linkage.h has the proofs that it is in the tree.
bool Leaf::try_buffer(Buffer buffer, IndexTuple entry, bool known_to_be_linked) {
    _bt_lockbuf(index_.rel, buffer, BT_WRITE);
    if (is_live_leaf(BufferGetPage(buffer))) {
        use(buffer);
        const int first = P_FIRSTDATAKEY(opaque_);
        if ((known_to_be_linked || P_RIGHTMOST(opaque_)) && !P_INCOMPLETE_SPLIT(opaque_) &&
            first < end_ && is_before(first, entry) && is_within_high_key(entry)) {
            return true;
        }
    }
    _bt_relbuf(index_.rel, buffer);
    return false;
}

// The server forgets the target block whenever the file is replaced or cut short.
bool Leaf::try_rightmost(IndexTuple entry) {
    const BlockNumber block = RelationGetTargetBlock(index_.rel);
    return BlockNumberIsValid(block) &&
           try_buffer(pg::read_buffer(index_.rel, block, index_.rightmost_buffer), entry, false);
}

bool Leaf::try_map(IndexTuple entry) {
    if (!index_.map.applies() || !settings.btree_lookups) return false;
    const int64 key = index_.order.integer_of(entry);
    const std::optional<LeafHint> hint = index_.map.find(key);
    // Where leaves share the first column's value, only the other columns can tell them apart.
    if (hint && hint->low == key && index_.order.columns() > 1) return false;
    if (hint && try_buffer(pg::read_buffer(index_.rel, hint->block), entry, true)) return true;
    index_.map.missed(key);
    return false;
}

// Zero means a clash: a unique key is the same, or the entry falls inside a posting list.
inline int Leaf::compare_item(int offset, IndexTuple entry) const {
    IndexTuple item = item_at(page_, offset);
    const int order = index_.order.compare(item, entry);
    if (order != 0 || unique_) return order;
    const uint64 row = tid_number(&entry->t_tid);
    if (tid_number(BTreeTupleGetMaxHeapTID(item)) < row) return -1;
    return tid_number(BTreeTupleGetHeapTID(item)) > row ? 1 : 0;
}

inline bool Leaf::is_before(int offset, IndexTuple entry) const {
    return compare_item(offset, entry) < 0;
}

bool Leaf::is_within_high_key(IndexTuple entry) const {
    if (P_RIGHTMOST(opaque_)) return true;
    IndexTuple high_key = item_at(page_, P_HIKEY);
    const int order =
        index_.order.compare(entry, high_key, BTreeTupleGetNAtts(high_key, index_.rel));
    // A unique key that equals the high key may have duplicates on the next leaf.
    if (order != 0 || unique_) return order < 0;
    // What was cut from a high key counts as lower than any value.
    const ItemPointerData* row = BTreeTupleGetHeapTID(high_key);
    return row != nullptr && tid_number(&entry->t_tid) <= tid_number(row);
}

int Leaf::share_of(const IndexTuple* entries, int count) const {
    if (P_RIGHTMOST(opaque_)) return count;
    // The leaf was chosen for the first entry.
    return gallop(1, count, 1, [&](int i) { return is_within_high_key(entries[i]); });
}

std::optional<ItemPointerData> Leaf::row_after_gap(const IndexTuple* entries, int count) const {
    Assert(!is_rightmost());
    const int next =
        bisect(P_FIRSTDATAKEY(opaque_), end_, [&](int i) { return is_before(i, entries[0]); });
    if (next == end_) return first_row_on(index_.rel, opaque_->btpo_next);
    IndexTuple item = item_at(page_, next);
    if (index_.order.compare(item, entries[count - 1]) <= 0) return std::nullopt;
    return *BTreeTupleGetHeapTID(item);
}

int Leaf::fitting(const IndexTuple* entries, int count) const {
    const Size largest = pg::max_entry_size();
    Size left = room();
    for (int i = 0; i < count; i++) {
        if (IndexTupleSize(entries[i]) > largest || space_for(entries[i]) > left) return i;
        left -= space_for(entries[i]);
    }
    return count;
}

// Equal keys stay separate items. Stock merges them into posting lists once the leaf is full, and
// doing so sooner would change the order in which a backward scan returns them.
int Leaf::plan(const IndexTuple* entries, int count, Plan& plan) const {
    plan.count = 0;
    // PageAddItem makes this test; the others on the header were made when the page was read.
    if (unlikely(reinterpret_cast<PageHeader>(page_)->pd_lower < SizeOfPageHeaderData)) return 0;
    plan.entries = entries;
    plan.count = fitting(entries, count);
    if (plan.count == 0) return 0;

    int offset = P_FIRSTDATAKEY(opaque_);
    if (P_RIGHTMOST(opaque_) && offset < end_ && is_before(end_ - 1, entries[0])) offset = end_;
    // A few searches touch most of a page, and the run probably goes on as densely on the next.
    constexpr int kFewSearches = 4;
    if (plan.count >= kFewSearches && !P_RIGHTMOST(opaque_)) {
        pg::prefetch_page(index_.rel, opaque_->btpo_next);
    }
    int inside = 0;
    for (; inside < plan.count && offset < end_; inside++) {
        IndexTuple entry = entries[inside];
        const int step = std::max(1, (end_ - offset) / (count - inside + 1));
        // Any clash is with the item where the search ends, which it has then compared.
        bool clashes = false;
        offset = gallop(offset, end_, step, [&](int i) {
            const int order = compare_item(i, entry);
            clashes |= order == 0;
            return order < 0;
        });
        if (offset == end_) break;
        // The leaf's lock holds interrupts back, and a comparison can be slow.
        if (clashes || (inside > 0 && INTERRUPTS_PENDING_CONDITION())) {
            plan.count = inside;
            break;
        }
        plan.offsets[inside] = static_cast<OffsetNumber>(offset);
    }
    if (plan.count == 0) return 0;
    // A descent also ends here for a unique key that equals the high key.
    if (inside == 0 && unique_ && !is_within_high_key(entries[0])) return plan.count = 0;
    std::fill(plan.offsets.begin() + inside, plan.offsets.begin() + plan.count, end_);

    plan.inside = inside;
    return plan.count;
}

void Leaf::carry_out(const Plan& plan) {
    CheckForSerializableConflictIn(index_.rel, nullptr, BufferGetBlockNumber(buffer_));
    write(plan);

    const int appended = P_RIGHTMOST(opaque_) ? plan.count - plan.inside : 0;
    seqcache::count(Counter::IndexAppends, appended);
    seqcache::count(Counter::IndexRunEntries, plan.count - appended);
}

}  // namespace seqcache::btree
