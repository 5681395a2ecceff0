// How stock deduplicates or splits a full leaf depends only on what the leaf holds and on the entry
// that found no room. So each leaf gets its entries in sorted runs, but fills up with exactly those
// that arrived first, and stock then adds the very entry that would have found it full. The leaves
// come out as stock's, whatever the keys. Filled in key order, they would split at other times and
// places, and could stay half empty for good.
#include "btree/pending.h"

#include "btree/leaf.h"
#include "btree/run.h"
#include "btree/single.h"

namespace seqcache::btree {

void Pending::flush() {
    IndexTuple* entries = entries_.begin();
    const int count = entries_.size();
    if (are_sorted(index_.order, entries, count)) {
        write_in_order(entries, count);
    } else if (is_worth_sorting()) {
        sort_entries(index_.order, entries, count);
        write(entries, count);
    } else {
        write_as_they_came(entries, count);
    }
    entries_.release();
    arena_.release();
    excess_width_ = 0;
}

bool Pending::is_worth_sorting() const {
    // Sorted runs give the inner pages their downlinks in another order than stock's. With wide
    // entries those pages are enough of the index to change its size.
    if (excess_width_ > 0) return false;
    if (index_.order.is_all_integers()) return true;
    if (are_often_compressed(index_.rel, entries_.begin(), entries_.size())) return false;
    // With fewer, the descents that are saved do not make up for a slow sort.
    constexpr uint32 kEntriesPerLeaf = 3;
    return entries_.size() / kEntriesPerLeaf >= RelationGetNumberOfBlocks(index_.rel) ||
           !is_slow_to_sort(index_.rel, index_.order, entries_.begin(), entries_.size());
}

void Pending::write(IndexTuple* entries, int count) {
    check_stack_depth();
    for (int done = 0; done < count;) {
        CHECK_FOR_INTERRUPTS();
        done += write_first_leaf(entries + done, count - done);
    }
}

// Writes some of the entries that belong on the first one's leaf, having moved them to the front,
// and returns how many. The rest stay sorted.
int Pending::write_first_leaf(IndexTuple* entries, int count) {
    Leaf leaf(index_, table_, entries[0]);
    const int belonging = leaf.count_belonging(entries, count);
    int fitting = leaf.fitting(entries, belonging);
    if (fitting < belonging && belonging > kMostToChooseFrom) {
        leaf.release();
        if (arrived_in_order(entries, belonging)) {
            write_in_order(entries, belonging);
            return belonging;
        }
        // Halving the entries of a crowded leaf keeps the total work at n log n.
        const int half = bring_earlier_half_forward(entries, belonging);
        write(entries, half);
        return half;
    }

    const bool overflows = fitting < belonging;
    if (overflows && !arrived_in_order(entries, belonging)) {
        fitting = bring_fitting_forward(entries, belonging, leaf.room());
    }
    const int added = leaf.add(entries, fitting);
    leaf.release();
    if (added < fitting) {
        add_by_stock(entries[added]);
        write_in_order(entries + added + 1, fitting - added - 1);
    }
    if (!overflows) return fitting;
    add_by_stock(entries[fitting]);
    return fitting + 1;
}

// Adds sorted entries one after the other. Where one after another needs stock code, as inside
// posting lists, stock gets more of them at a time, so that few pay for two descents.
void Pending::write_in_order(const IndexTuple* entries, int count) {
    constexpr int kLongestTurn = 64;
    for (int done = 0, refusals = 0; done < count;) {
        const int added = add_run(index_, table_, entries + done, count - done);
        done += added;
        refusals = added > 1 ? 0 : std::min(2 * refusals + 1, kLongestTurn);
        const int until = std::min(done + 1 + refusals / 2, count);
        while (done < until) add_by_stock(entries[done++]);
    }
}

void Pending::write_as_they_came(const IndexTuple* entries, int count) {
    for (int i = 0; i < count; i++) {
        CHECK_FOR_INTERRUPTS();
        if (is_worth_attempt(index_)) {
            if (i + kLookAhead < count) index_.look_ahead(entries[i + kLookAhead]);
            if (add_single(index_, table_, entries[i])) continue;
        }
        add_by_stock(entries[i]);
    }
}

void Pending::add_by_stock(IndexTuple entry) {
    CHECK_FOR_INTERRUPTS();
    _bt_doinsert(index_.rel, entry, UNIQUE_CHECK_NO, false, table_);
}

}  // namespace seqcache::btree
