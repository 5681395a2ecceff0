#include "btree/single.h"

#include "btree/leaf.h"

namespace seqcache::btree {

bool is_worth_attempt(Index& index) {
    if (index.entries_to_skip == 0) return index.is_writable();
    index.entries_to_skip--;
    return false;
}

// An entry that ends up with stock has cost a second search. A failure adds eight to the score and
// a success takes one off, so it climbs if more than one entry in nine fails, as very wide ones do.
// Stock then gets the next entries straight away. The score stays high, so two more failures renew
// that.
bool add_single(Index& index, Relation table, IndexTuple entry) {
    constexpr int kFailureWeight = 8;
    constexpr int kHighestScore = 4 * kFailureWeight;
    constexpr int kEntriesSkipped = 256;

    Leaf leaf(index, table, entry);
    const bool added = leaf.add(&entry, 1) == 1;
    leaf.release();

    index.failure_score = std::max(0, index.failure_score + (added ? -1 : kFailureWeight));
    if (index.failure_score > kHighestScore) {
        index.failure_score = kHighestScore - kFailureWeight;
        index.entries_to_skip = kEntriesSkipped;
    }
    return added;
}

}  // namespace seqcache::btree
