// The rightmost leaf, write-locked in order to be split. last_leaf.cpp has the safety argument.
#pragma once

#include "btree/private_leaf.h"

namespace seqcache::btree {

class LastLeaf {
  public:
    // Descends to the leaf where stock would start to insert the entry, whichever that is.
    LastLeaf(Relation index, Relation table, IndexTuple entry);

    // Stores the addresses of the leaf's items, at most MaxIndexTuplesPerPage, and returns their
    // number. There is none if the leaf is not one to split: it is the root or not rightmost, the
    // entry does not come after all its items, or one of them is a posting list, marked as dead or
    // damaged.
    std::optional<int> read_items(IndexTuple* items) const;

    BlockNumber block() const { return BufferGetBlockNumber(buffer_); }

    // `items` are those that were read, then the entry and perhaps later ones. Leaves the first
    // `kept` on the leaf, which must hold them already, and puts the rest on a new one. Returns its
    // block, or changes nothing if an item is oversize or finds no room. Either way it releases
    // the leaf.
    std::optional<BlockNumber> split(const IndexTuple* items, int kept, int count);

    void release();

  private:
    Page page() const { return BufferGetPage(buffer_); }
    Buffer link_and_log(PrivateLeaf& left, PrivateLeaf& right);
    void free_search();

    // last_leaf_check.cpp; for builds with assertions.
    void assert_may_split(const IndexTuple* items, int kept, int count) const;
    void assert_built(Page left, Page right, const IndexTuple* items, int kept, int count) const;
    void assert_linked(Buffer right) const;

    Relation index_;
    Relation table_;
    BTScanInsert key_;
    Buffer buffer_ = InvalidBuffer;
    BTStack stack_;
};

}  // namespace seqcache::btree
