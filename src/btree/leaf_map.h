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

    // Reports that the key had no hint or a bad one. Now and then this copies the key's parent
    // page, so the caller must hold no lock on any page of the index.
    void missed(const Key& key) {
        guesses_to_check_ = std::max(guesses_to_check_, kGuessesAfterMiss);
        if (--misses_until_copy_ <= 0) copy_parent_of(key);
    }

    // Whether this search should not even ask for a hint. That is so for a while after the index
    // was found to have no parent page to copy, as a lone leaf has none. It counts as a miss.
    bool skips_search() {
        if (!found_no_parent_ || misses_until_copy_ <= 1) return false;
        misses_until_copy_--;
        return true;
    }

  private:
    // The copy of one parent page. Child i is for the keys from bounds[i] to bounds[i + 1].
    struct ParentCopy {
        int64 low;  // the ranks of the bounds 0, 1 and count - 1, at hand
        int64 inner_low;
        int64 inner_high;
        Bound* bounds;
        int count;
        bool has_distinct_ranks;
        DownlinkProof proof;
    };

    struct Hint {
        ParentCopy* copy;
        const Bound* low;  // null if no copy has the key
    };

    // What looking ahead found. Taking it for another entry at the same address only costs a miss.
    struct EarlyHint {
        IndexTuple entry;
        uint64 row;
        Hint hint;
    };

    // An index that a session hardly uses is not worth a map.
    static constexpr int kMissesBeforeFirstCopy = 64;
    static constexpr int kFewestMissesPerCopy = 16;
    static constexpr int kMostMissesPerCopy = 2048;
    // Copying a page costs about what this many hints save.
    static constexpr uint64 kHintsPerCopy = 4;
    // How many of a collation's guesses are checked exactly, after a bad hint and after a wrong
    // guess.
    static constexpr int kGuessesAfterMiss = 4;
    static constexpr int kGuessesAfterError = 256;

    bool make_room();
    void start();
    void forget();
    void forget_if_file_changed();
    bool is_usable();
    bool is_past(const Bound& bound, const Key& key, int64 rank, Precision precision) const;
    Hint locate(const Key& key, Precision precision) const;
    Hint locate(const Key& key);
    const Bound* prove(Hint hint);
    EarlyHint* early_hint_for(const Key& key);
    void copy_parent_of(const Key& key);
    std::optional<ParentCopy> read_parent(const Key& key) const;
    bool is_implied_by_rank(IndexTuple pivot) const;
    ParentCopy copy_parent(Buffer parent, IndexTuple low) const;
    bool precedes(const ParentCopy& left, const ParentCopy& right) const;
    bool replace_overlapping(const ParentCopy& copy);

    Relation index_;
    const KeyOrder* order_;
    pg::Vector<ParentCopy> parents_{nullptr};  // disjoint and ascending
    MemoryContext memory_ = nullptr;
    Size bytes_ = 0;
    dlist_node link_{};
    MemoryContextCallback on_destruction_{};
    uint64 epoch_ = 0;
    Oid file_number_ = InvalidOid;
    BlockNumber highest_block_ = 0;
    uint64 hints_given_ = 0;  // since a page was last copied
    int misses_until_copy_ = kMissesBeforeFirstCopy;
    int misses_per_copy_ = kFewestMissesPerCopy;
    bool found_no_parent_ = false;
    int guesses_to_check_ = 0;
    Size last_early_hint_ = 0;
    std::array<EarlyHint, 4> early_hints_{};
};

}  // namespace seqcache::btree
