// Decides where entries go; leaf.h has the safety argument. leaf_write.cpp puts them there.
//
// Mirrors _bt_search_insert, _bt_findinsertloc and _bt_binsrch_insert. Leans on _bt_doinsert and
// _bt_check_unique, which lock the first leaf that could hold the key.
#include "btree/leaf.h"

#include "btree/search.h"
#include "counters/counters.h"
#include "pg/btree_splits.h"
#include "pg/buffers.h"
#include "settings/settings.h"

namespace seqcache::btree {
namespace {

// So many searches touch most of a page, and their run probably goes on as densely on the next.
constexpr int kFewSearches = 4;

}  // namespace

Leaf::Leaf(Index& index, Relation table, IndexTuple entry)
    : index_(index), unique_(!index.key_of(entry).has_row) {
    Relation rel = index.rel;

    if (index.growing_right && try_rightmost(entry)) return;

    if (!try_map(entry)) {
        BTScanInsert key = _bt_mkscankey(rel, entry);
        // This leads to the first leaf that could hold the key, whose lock all its writers take.
        if (unique_) key->scantid = nullptr;
        Buffer buffer = InvalidBuffer;
        _bt_freestack(pg::search_to_write(rel, table, key, &buffer));
        use(buffer);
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

inline bool Leaf::is_before(int offset, IndexTuple entry) const {
    return index_.order.compare_item(item_at(page_, offset), key_of(entry)) < 0;
}

// A unique key that equals the high key may have duplicates on the next leaf.
bool Leaf::is_within_high_key(IndexTuple entry) const {
    return P_RIGHTMOST(opaque_) || index_.order.side_of(key_of(entry), item_at(page_, P_HIKEY)) < 0;
}

// Searches from the offset `from` on. Galloping takes fewer comparisons than bisecting if the place
// is near. But only a bisection can use a collation's guesses, which win beyond kNear items.
inline Leaf::Place Leaf::place_of(IndexTuple entry, int from, int expected_distance) const {
    constexpr int kNear = 8;
    const Key key = key_of(entry);
    // Any clash is with the item where the search ends, which it has then compared.
    bool clashes = false;
    const auto before = [&](int i, Precision precision = Precision::Exact) {
        const int order = index_.order.compare_item(item_at(page_, i), key, precision);
        clashes |= order == 0;
        return order < 0;
    };
    const bool is_anywhere = 2 * expected_distance >= end_ - from;
    const int offset = is_anywhere || (index_.order.can_guess() && expected_distance > kNear)
                           ? index_.order.search(from, end_, before)
                           : gallop(from, end_, std::max(1, expected_distance), before);
    return {offset, clashes};
}

// Locks a hinted page, and keeps it if it is the entry's leaf. `low` is the map's lower bound for
// it, or null for the target block, which is known to be in the tree only while it is rightmost and
// has items.
bool Leaf::try_buffer(Buffer buffer, IndexTuple entry, const Bound* low) {
    _bt_lockbuf(index_.rel, buffer, BT_WRITE);
    Page page = BufferGetPage(buffer);
    if (is_live_leaf(page) && !P_INCOMPLETE_SPLIT(BTPageGetOpaque(page)) &&
        (low != nullptr || P_RIGHTMOST(BTPageGetOpaque(page)))) {
        use(buffer);
        const int first = P_FIRSTDATAKEY(opaque_);
        if (low != nullptr) {
            found_place_ = place_of(entry, first, end_);
        } else if (first < end_ && is_before(end_ - 1, entry)) {
            found_place_ = {end_, false};
        } else if (first < end_ && is_before(first, entry)) {
            found_place_ = place_of(entry, first + 1, end_);
        } else {
            found_place_ = {first, false};
        }
        if ((found_place_.offset > first ||
             (low != nullptr && index_.map.is_past(*low, key_of(entry)))) &&
            (found_place_.offset < end_ || is_within_high_key(entry))) {
            searched_entry_ = entry;
            return true;
        }
    } else if (low == nullptr) {
        RelationSetTargetBlock(index_.rel, InvalidBlockNumber);
    }
    _bt_relbuf(index_.rel, buffer);
    return false;
}

// The server forgets the target block whenever the file is replaced or cut short.
bool Leaf::try_rightmost(IndexTuple entry) {
    const BlockNumber block = RelationGetTargetBlock(index_.rel);
    return BlockNumberIsValid(block) &&
           try_buffer(pg::read_buffer(index_.rel, block), entry, nullptr);
}

bool Leaf::try_map(IndexTuple entry) {
    if (!settings.btree_lookups || index_.map.skips_search()) return false;
    const Key key = key_of(entry);
    const Bound* low = index_.map.find_and_prefetch(key);
    if (low != nullptr && try_buffer(pg::read_buffer(index_.rel, low->leaf), entry, low))
        return true;
    index_.map.missed(key);
    return false;
}

int Leaf::count_belonging(const IndexTuple* entries, int count) const {
    if (P_RIGHTMOST(opaque_)) return count;
    // The leaf was chosen for the first entry.
    const int belonging =
        gallop(1, count, 1, [&](int i) { return is_within_high_key(entries[i]); });
    if (belonging < kFewSearches) {
        for (int i = belonging; i < std::min(count, belonging + kLookAhead); i++)
            index_.look_ahead(entries[i]);
    }
    return belonging;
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
    const bool was_searched = entries[0] == searched_entry_;
    if (was_searched) {
        offset = found_place_.offset;
    } else if (P_RIGHTMOST(opaque_) && offset < end_ && is_before(end_ - 1, entries[0])) {
        offset = end_;
    }
    if (plan.count >= kFewSearches && !P_RIGHTMOST(opaque_)) {
        pg::prefetch_page(index_.rel, opaque_->btpo_next);
    }
    int inside = 0;
    for (; inside < plan.count && offset < end_; inside++) {
        // Spread evenly, the remaining entries would cut the remaining items into gaps this long.
        const int distance = (end_ - offset + 1) / (std::max(count - inside, 1) + 1);
        const Place place = inside == 0 && was_searched
                                ? found_place_
                                : place_of(entries[inside], offset, distance);
        offset = place.offset;
        if (offset == end_) break;
        // The leaf's lock holds interrupts back, and a comparison can be slow.
        if (place.clashes || (inside > 0 && INTERRUPTS_PENDING_CONDITION())) {
            plan.count = inside;
            break;
        }
        plan.offsets[inside] = static_cast<OffsetNumber>(offset);
    }
    if (plan.count == 0) return 0;
    // A descent also ends here for a unique key that equals the high key.
    if (inside == 0 && unique_ && !was_searched && !is_within_high_key(entries[0])) {
        return plan.count = 0;
    }
    std::fill(plan.offsets.begin() + inside, plan.offsets.begin() + plan.count, end_);

    plan.inside = inside;
    return plan.count;
}

void Leaf::carry_out(const Plan& plan) {
    CheckForSerializableConflictIn(index_.rel, nullptr, BufferGetBlockNumber(buffer_));
    write(plan);
    searched_entry_ = nullptr;

    const int appended = P_RIGHTMOST(opaque_) ? plan.count - plan.inside : 0;
    seqcache::count(Counter::IndexAppends, appended);
    seqcache::count(Counter::IndexRunEntries, plan.count - appended);
}

}  // namespace seqcache::btree
