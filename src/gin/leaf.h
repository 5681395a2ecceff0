// A locked leaf of a GIN index's tree of keys, and the changes that are planned for it. Its memory
// is that of the current context. tree.cpp has the design and the safety argument.
#pragma once

#include "gin/groups.h"

namespace seqcache::gin {

class Leaf {
  public:
    enum class Verdict : uint8 {
        Planned,
        Beyond,     // the key belongs on a later leaf
        ForServer,  // it needs a split or a new posting tree, is compressed, or has an old format
    };

    // Locks the leaf on which this key belongs.
    Leaf(Keys& keys, const Key& first);

    // For a key that is not below the first.
    bool covers(const Key& key) const {
        return GinPageRightMost(page_) || keys_.compare(key, keys_.key_of(tuple_at(last_))) <= 0;
    }

    // Groups come in the order of their keys.
    Verdict plan(const Group& group);

    void write();
    void unlock();

    // For the planned groups whose keys have posting trees, once the leaf is unlocked.
    void add_to_posting_trees() const;

  private:
    struct Change {
        IndexTuple tuple;
        OffsetNumber offset;  // before any of the changes
        bool replaces;
    };

    struct TreeChange {
        BlockNumber root;
        const Group* group;
    };

    IndexTuple tuple_at(int offset) const {
        return reinterpret_cast<IndexTuple>(PageGetItem(page_, PageGetItemId(page_, offset)));
    }

    bool seek(const Key& key);
    void write_image();
    void write_records(bool logged);

    Keys& keys_;
    GinBtreeStack* stack_;
    Page page_;
    int last_;
    int position_ = FirstOffsetNumber;  // no key before it is as high as the next group's
    int room_;
    Size changed_bytes_ = 0;
    pg::Vector<Change> changes_;
    pg::Vector<TreeChange> tree_changes_;
};

}  // namespace seqcache::gin
