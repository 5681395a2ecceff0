// Guesses the leaf of a key from copies of the pages just above the leaves.
//
// The leaf that a hint names may have been split or deleted since, but its block has not been
// reused (linkage.h). While it lives, its lower bound can only fall: a split leaves it the left
// half, and a deleted page hands its keys to the right. So a key that is past the remembered bound
// belongs on no leaf further left, which is all that a step of stock's own descent knows. The upper
// bound proves nothing; the leaf's high key does.
#pragma once

#include "btree/key_order.h"
#include "btree/linkage.h"
#include "pg/memory.h"

namespace seqcache::btree {

// Where a leaf's keys once began. The next Bound in memory is where they ended.
struct Bound {
    // Null if the rank says it all. The lowest and highest ranks then mean that there is no bound.
    IndexTuple pivot() const {
        if (distance_to_pivot == 0) return nullptr;
        return reinterpret_cast<IndexTuple>(const_cast<char*>(reinterpret_cast<const char*>(this)) +
                                            distance_to_pivot);
    }

    int64 rank;
    BlockNumber leaf;
    uint32 distance_to_pivot;
};

class LeafMap {
  public:
    // It must live in the index's rd_indexcxt.
    LeafMap(Relation index, const KeyOrder* order) : index_(index), order_(order) {}

    // The hint is for use at once. The caller must hold no lock on any page of the index.
    const Bound* find(const Key& key);

    // The same for an entry, whose whole leaf is asked for from memory.
    const Bound* find_and_prefetch(const Key& key);

    // Does most of that for an entry whose turn comes soon. It reads no page.
    void look_ahead(const Key& key);

    // Whether a descent for the key would go to the right of the bound. A hint does not promise it.
    bool is_past(const Bound& bound, const Key& key) const;

    // Whether keys that equal this one may be on both sides of the bound.
    bool is_on_both_sides(const Bound& bound, const Key& key) const {
        return bound.pivot() != nullptr && bound.rank == order_->rank_of(key.tuple) &&
               order_->side_of(key, bound.pivot(), Precision::Rough) == 0;
    }

    // Reports that the key had no hint or a bad one. Now and then this reads the index to learn
    // more, so the caller must hold no lock on any of its pages.
    void missed(const Key& key) {
        guesses_to_check_ = std::max(guesses_to_check_, kGuessesAfterMiss);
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
        int64 low;  // the ranks of the bounds 0, 1 and count - 1, at hand
        int64 inner_low;
        int64 inner_high;
        Bound* bounds;
        int count;
        bool has_distinct_ranks;
        Linkage linkage;
    };

    struct Spot {
        Segment* segment;
        const Bound* low;  // null if no segment has the key
    };

    // What looking ahead found. Taking it for another entry at the same address only costs a miss.
    struct Foreseen {
        IndexTuple entry;
        uint64 row;
        Spot spot;
    };

    // An index that a session hardly uses is not worth a map.
    static constexpr int kFirstPatience = 64;
    static constexpr int kLeastPatience = 16;
    static constexpr int kMostPatience = 2048;
    // Copying a page costs about what this many hints save.
    static constexpr uint64 kHintsPerCopy = 4;
    static constexpr int kGuessesAfterMiss = 4;
    static constexpr int kGuessesAfterError = 256;

    bool make_room();
    void start();
    void forget();
    void validate();
    bool is_usable();
    bool is_past(const Bound& bound, const Key& key, int64 rank, Precision precision) const;
    Spot locate(const Key& key, Precision precision) const;
    Spot locate(const Key& key);
    const Bound* prove(Spot spot);
    Foreseen* foreseen(const Key& key);
    void learn(const Key& key);
    std::optional<Segment> read_segment(const Key& key) const;
    bool is_told_by_rank(IndexTuple pivot) const;
    Segment copy_segment(Buffer parent, IndexTuple low) const;
    bool precedes(const Segment& left, const Segment& right) const;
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
    int guesses_to_check_ = 0;
    Size last_foreseen_ = 0;
    std::array<Foreseen, 4> foreseen_{};
};

}  // namespace seqcache::btree
