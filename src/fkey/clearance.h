// Gives other libraries' access hooks their say on a foreign-key check.
#pragma once

#include "fkey/plan_locks.h"
#include "pg/catalog.h"
#include "pg/memory.h"

namespace seqcache::fkey {

inline bool has_access_hooks() {
    return ExecutorCheckPerms_hook != nullptr || object_access_hook != nullptr;
}

// The tables, a parent and its partitions, that one statement may probe.
//
// Only stock's query can show a hook what stock shows it, as the same user, and raise the same
// error. So it checks the statement's first key in each table, and the first after any change to
// the catalogs. If it returns, the hooks have agreed.
class Clearance {
  public:
    explicit Clearance(MemoryContext context) : tables_(context) {}

    bool covers(Oid table) const {
        return !has_access_hooks() || (epoch_ == pg::catalog_epoch &&
                                       std::binary_search(tables_.begin(), tables_.end(), table));
    }

    // After false, the caller must have stock's trigger query that table.
    bool request(Oid table) {
        if (covers(table)) return true;
        if (std::exchange(epoch_, pg::catalog_epoch) != pg::catalog_epoch) revoke();
        tables_.push_back(table);
        Oid* last = tables_.end() - 1;
        std::rotate(std::lower_bound(tables_.begin(), last, table), last, tables_.end());
        return false;
    }

    // A generic plan shows the hooks every partition of a parent. So after the first query there,
    // stock runs as many as it may take to come to that plan. False asks for one of those.
    bool request_plan() {
        if (!has_access_hooks() || plans_ == kTrialPlans) return true;
        plans_++;
        return false;
    }

    void revoke() {
        tables_.clear();
        plans_ = 0;
    }

  private:
    pg::Vector<Oid> tables_;
    int plans_ = 0;
    uint64 epoch_ = 0;
};

}  // namespace seqcache::fkey
