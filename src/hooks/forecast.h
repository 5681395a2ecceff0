// Guesses how many rows an INSERT will have. A wrong guess costs only time.
#pragma once

#include "pg/server.h"

namespace seqcache::hooks {

// The planner often expects a thousand rows where there is one, or the reverse. So what happened
// the last time that it expected the same of the same table counts for more.
class Forecast {
  public:
    Forecast(Relation table, const Plan* source)
        : estimate_(source->plan_rows),
          key_(hash_combine(murmurhash32(RelationGetRelid(table) ^ nodeTag(source) << 20),
                            murmurhash32(static_cast<uint32>(std::min(estimate_, 1e9))))) {}

    double rows() const { return slot().key == key_ ? slot().rows : estimate_; }
    void record(uint64 rows) const { slot() = {key_, static_cast<float>(rows)}; }

  private:
    struct Slot {
        uint32 key;
        float rows;
    };

    Slot& slot() const {
        static std::array<Slot, 1024> slots;
        return slots[key_ % slots.size()];
    }

    double estimate_;
    uint32 key_;
};

}  // namespace seqcache::hooks
