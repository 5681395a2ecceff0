// Reads an INSERT's rows from the plan below it.
#pragma once

#include "counters/counters.h"
#include "writer/ids.h"

namespace seqcache::writer {

class Source {
  public:
    explicit Source(PlanState* node) : node_(node) {}

    // Checks the top target list, given the effects of all that is below it.
    std::optional<Decline> check(TupleDesc table, Effects below);

    // Stops the plan from drawing the ids that the writer draws.
    void start();

    // Adds rows until the batch is full. Returns false when there are no more.
    bool fill(Batch& batch, const RowFormat& format);

    const Ids& ids() const { return ids_; }

  private:
    PlanState* node_;
    Ids ids_;
};

}  // namespace seqcache::writer
