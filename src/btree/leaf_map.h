// Guesses the leaf of an integer key from copies of the pages just above the leaves.
#pragma once

#include "btree/key_order.h"
#include "btree/linkage.h"
#include "pg/memory.h"

namespace seqcache::btree {

// A leaf that once held the keys from low to high. It may have been split or deleted since, but its
// block has not been reused.
struct LeafHint {
    BlockNumber block;
    int64 low;
    int64 high;
};

class LeafMap {
  public:
    // It must live in the index's rd_indexcxt.
    LeafMap(Relation index, const KeyOrder* order) : index_(index), order_(order) {}

    // Whether the first column is an integer in the default order.
    bool applies() const {
        return order_->lead_is_integer() && !order_->lead_descends() && !order_->lead_nulls_first();
    }

    // The hint is for use at once. The caller must hold no lock on any page of the index.
    std::optional<LeafHint> find(int64 key);

    // Reports that the key had no hint or a bad one. Now and then this reads the index to learn
    // more, so the caller must hold no lock on any of its pages.
    void missed(int64 key) {
        if (--patience_ <= 0) learn(key);
    }

    // Reports a search that need not ask for a hint, or returns false if it should ask. There are
    // none for a while after an attempt to learn has left the map empty, as for a lone leaf.
    bool sits_out() {
        if (!is_barren_ || patience_ <= 1) return false;
        patience_--;
        return true;
    }

  private:
    // The copy of one parent page. Child i is for the keys from bounds[i] to bounds[i + 1].
    struct Segment {
        int64 low;
        int64 high;
        int count;
        int64* bounds;
        BlockNumber* children;
        Linkage linkage;
    };

    // An index that a session hardly uses is not worth a map.
    static constexpr int kFirstPatience = 64;
    static constexpr int kLeastPatience = 16;
    static constexpr int kMostPatience = 2048;
    // Copying a page costs about what this many hints save.
    static constexpr uint64 kHintsPerCopy = 4;

    bool make_room();
    void start();
    void forget();
    void validate();
    void learn(int64 key);
    std::optional<Segment> read_segment(int64 key) const;
    Segment copy_segment(Buffer parent, int64 low, int64 high) const;
    bool keep(const Segment& segment);

    Relation index_;
    const KeyOrder* order_;
    pg::Vector<Segment> segments_{nullptr};  // disjoint and ascending
    MemoryContext memory_ = nullptr;
    Size bytes_ = 0;
    dlist_node link_{};
    MemoryContextCallback on_destruction_{};
    uint64 epoch_ = 0;
    Oid file_number_ = InvalidOid;
    BlockNumber highest_block_ = 0;
    uint64 hints_given_ = 0;  // since a page was last copied
    int patience_ = kFirstPatience;
    int interval_ = kLeastPatience;
    bool is_barren_ = false;
};

}  // namespace seqcache::btree
