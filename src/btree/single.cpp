#include "btree/single.h"

#include "btree/leaf.h"

namespace seqcache::btree {

bool is_worth_attempt(Index& index) {
    if (index.pause == 0) return index.is_writable();
    index.pause--;
    return false;
}

// An entry that ends up with stock has cost a second search. If more than about one in nine do, as
// very wide ones would, stock gets the next ones straight away.
bool add_single(Index& index, Relation table, IndexTuple entry) {
    constexpr int kFailureWeight = 8;
    constexpr int kMostFailures = 4 * kFailureWeight;
    constexpr int kPause = 256;

    Leaf leaf(index, table, entry);
    const bool added = leaf.add(&entry, 1) == 1;
    leaf.release();

    index.failures = std::max(0, index.failures + (added ? -1 : kFailureWeight));
    if (index.failures > kMostFailures) {
        index.failures = kMostFailures - kFailureWeight;
        index.pause = kPause;
    }
    return added;
}

}  // namespace seqcache::btree
