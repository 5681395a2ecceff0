// Checks rows against one foreign key, for the backlog and the trigger alike.
#pragma once

#include "counters/counters.h"
#include "fkey/key_set.h"
#include "fkey/probe.h"

namespace seqcache::fkey {

// Remembers the parents that it has locked, until the catalogs change: a right may then be gone.
// Its owner must discard it once this transaction may have deleted a parent or released a lock.
//
// `key` is always the row's own table's form of the constraint.
class Checker {
  public:
    Checker(const ChildKey& key, MemoryContext memory) : locked_(key, memory) {}

    // Reads a row's key. True if that needs no check, because it has passed before.
    bool knows(const ChildKey& key, Relation table, HeapTuple row, const Clearance& clearance) {
        if (unlikely(epoch_ != pg::catalog_epoch)) {
            locked_.clear();
            epoch_ = pg::catalog_epoch;
        }
        state_ = read_key(key, table, row, values_);
        has_image_ = state_ == KeyState::Complete && locked_.make_image(key, values_, image_);
        if (!has_image_) return state_ == KeyState::NeedsNoParent && has_waited_for_parent_;
        if (!locked_.contains(image_) || !clearance.covers(key.parent)) return false;
        count(Counter::FkeyMemoHits);
        return true;
    }

    // Checks the row that was just read. After false the caller must run stock's trigger for it.
    bool check(const ChildKey& key, Relation table, TupleTableSlot* row, Clearance& clearance);

    // Notes that this row has passed, here or in stock's trigger.
    void remember() {
        if (has_image_) locked_.add(image_);
    }

    Probe& probe() { return probe_; }

  private:
    KeySet locked_;
    Probe probe_;
    uint64 epoch_ = pg::catalog_epoch;
    bool has_waited_for_parent_ = false;

    // The last row's key.
    KeyState state_ = KeyState::ForStock;
    bool has_image_ = false;  // that may be remembered
    KeyValues values_{};
    KeyImage image_{};
};

}  // namespace seqcache::fkey
