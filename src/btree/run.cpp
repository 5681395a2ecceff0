#include "btree/run.h"

#include "btree/leaf.h"
#include "btree/whole_leaves.h"

namespace seqcache::btree {

int add_run(Index& index, Relation table, const IndexTuple* entries, int count) {
    int done = 0;
    // Whole leaves are tried once: what they leave over needs no split, or one that is stock's.
    bool may_split = count > 1;
    while (done < count) {
        CHECK_FOR_INTERRUPTS();
        Leaf leaf(index, table, entries[done]);
        const int belonging = leaf.count_belonging(entries + done, count - done);
        if (may_split && leaf.is_rightmost() &&
            leaf.fitting(entries + done, belonging) < belonging) {
            leaf.release();
            done += add_whole_leaves(index, table, entries + done, belonging);
            may_split = false;
            continue;
        }
        const int added = leaf.add(entries + done, belonging);
        leaf.release();
        done += added;
        if (added == 0 || added < belonging) break;
    }
    return done;
}

}  // namespace seqcache::btree
