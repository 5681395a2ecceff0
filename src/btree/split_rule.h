// Foresees what stock would do with a rightmost leaf, if it got these items one after the other.
// A wrong answer could cost space, but could not damage the index.
#pragma once

#include "btree/page.h"

namespace seqcache::btree {

// The items are in the index's order, and none is a posting list or marked as dead.
class SplitRule {
  public:
    struct Outcome {
        int kept;     // how many of the leading items are on the leaf in the end
        bool splits;  // if not, they ran out, or the next is oversize or sets off deduplication
    };

    // This may read the metapage, so the caller must hold no lock on any page of the index.
    explicit SplitRule(Relation index);

    Outcome fill(const IndexTuple* items, int count) const;

    // Whether stock would merge some of these items sooner than split their leaf.
    bool would_merge(const IndexTuple* items, int count) const;

  private:
    // For a full leaf: items[overflow] is the one that finds no room, and `used` is the space of
    // those before it. Each returns the first item that goes to the right.
    std::optional<int> usual_point(const IndexTuple* items, int overflow, int used) const;
    int servers_point(const IndexTuple* items, int overflow) const;

    Relation index_;
    bool equal_images_ = false;  // whether equal keys always have the same value
    bool deduplicates_;
};

}  // namespace seqcache::btree
