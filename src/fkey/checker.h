// Checks rows against one foreign key, for the backlog and the trigger alike.
#pragma once

#include "fkey/probe.h"

namespace seqcache::fkey {

// A probe's scan takes some 30 kB, and each partition may have constraints of its own.
constexpr int kMostScans = 64;

class Checker {
  public:
    // `key` is the row's own table's form of the constraint. After false the caller must run
    // stock's trigger for the row.
    bool check(const ChildKey& key, KeyState state, const KeyValues& values, Clearance& clearance) {
        if (state == KeyState::Complete) {
            return clearance.request(key.parent) && probe_.lock_parent(key, values, clearance);
        }
        if (state == KeyState::ForStock) return false;
        // Even for a NULL, stock's trigger waits until the parent table can be locked.
        if (!std::exchange(has_waited_for_parent_, true)) {
            LockRelationOid(key.parent, RowShareLock);
            UnlockRelationOid(key.parent, RowShareLock);
        }
        return true;
    }

    bool has_waited_for_parent() const { return has_waited_for_parent_; }
    Probe& probe() { return probe_; }

  private:
    Probe probe_;
    bool has_waited_for_parent_ = false;
};

}  // namespace seqcache::fkey
