#include "btree/pending.h"

#include "btree/leaf.h"

namespace seqcache::btree {
namespace {

// Rows mostly go to rising heap addresses, so these tell roughly when an entry arrived.
double arrival_of(IndexTuple entry) {
    const ItemPointerData* row = &entry->t_tid;
    return static_cast<double>(ItemPointerGetBlockNumberNoCheck(row)) * MaxHeapTuplesPerPage +
           ItemPointerGetOffsetNumberNoCheck(row);
}

bool arrived_earlier(IndexTuple a, IndexTuple b) { return arrival_of(a) < arrival_of(b); }

// Moves about this part of the entries, those that arrived first, to the front, and returns their
// number. Both groups stay sorted.
int bring_earliest_forward(IndexTuple* entries, int count, double part) {
    const auto [first, last] = std::minmax_element(entries, entries + count, arrived_earlier);
    const double until = arrival_of(*first) + (arrival_of(*last) - arrival_of(*first)) * part;
    auto* later = pg::make_array<IndexTuple>(count);
    int earliest = 0;
    for (int i = 0; i < count; i++) {
        IndexTuple entry = entries[i];
        later[i - earliest] = entries[earliest] = entry;
        earliest += arrival_of(entry) <= until ? 1 : 0;
    }
    std::copy_n(later, count - earliest, entries + earliest);
    pfree(later);
    return earliest;
}

}  // namespace

void Pending::flush() {
    sort_entries(index_.order, entries_.begin(), entries_.size());
    write(entries_.begin(), entries_.size(), true);
    entries_.release();
    arena_.release();
}

// A leaf that is filled in key order splits in half, and its left half is never refilled. So a leaf
// that must split first gets the entries that arrived first, and splits about where it would have
// under stock. The index then has stock's size.
void Pending::write(IndexTuple* entries, int count, bool keep_shape) {
    constexpr int kSlack = 8;
    check_stack_depth();
    while (count > 0) {
        CHECK_FOR_INTERRUPTS();
        Leaf leaf(index_, table_, entries[0]);
        const int share = leaf.share_of(entries, count);
        const int to_fill = leaf.fitting(entries, share) + kSlack;
        int done = 0;
        if (keep_shape && share > to_fill + kSlack &&
            !std::is_sorted(entries, entries + to_fill, arrived_earlier)) {
            leaf.release();
            // Halving a large share keeps the total work at n log n.
            const bool halve = share > 2 * MaxIndexTuplesPerPage;
            const double part = halve ? 0.5 : static_cast<double>(to_fill) / share;
            done = bring_earliest_forward(entries, share, part);
            write(entries, done, halve);
        } else {
            done = leaf.add(entries, share);
            leaf.release();
            if (done < share)
                _bt_doinsert(index_.rel, entries[done++], UNIQUE_CHECK_NO, false, table_);
        }
        entries += done;
        count -= done;
    }
}

}  // namespace seqcache::btree
