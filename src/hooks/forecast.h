// Guesses how many rows a writing node will have. A wrong guess costs only time.
#pragma once

#include "eligibility/plan.h"

namespace seqcache::hooks {

// The planner often expects a thousand rows where there is one, or the reverse. So what happened
// the last time that it expected the same of the same table counts for more.
class Forecast {
  public:
    explicit Forecast(const ModifyTableState* node) : source_(outerPlan(node->ps.plan)) {
        const Oid table = RelationGetRelid(node->rootResultRelInfo->ri_RelationDesc);
        const auto estimate = static_cast<uint32>(std::min(source_->plan_rows, 1e9));
        key_ = murmurhash32(table ^ nodeTag(source_) << 20 ^ node->operation << 16) + estimate;
    }

    double rows() const {
        if (const std::optional<int> listed = eligibility::listed_rows(source_)) return *listed;
        return slot().key == key_ ? slot().rows : source_->plan_rows;
    }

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

    const Plan* source_;
    uint32 key_;
};

}  // namespace seqcache::hooks
