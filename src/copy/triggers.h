// Queues the triggers of a COPY into partitions in stock's order, which decides the row that a
// foreign key or a deferrable constraint names. Stock queues them as it writes its buffer, one
// partition after another.
#pragma once

#include "batch/target.h"

namespace seqcache::copy {

class CopyTriggers {
  public:
    // For each batch once it is written.
    void add(const batch::Batch& batch, const pg::Vector<int>& line_lengths);

    // For after the last batch.
    void queue();

  private:
    void wait(batch::Row& row);

    struct Waiting {
        batch::Target* target;
        int number;
        ItemPointerData address;
        List* recheck;
    };

    pg::CopyBuffer buffer_;
    pg::PartitionBuffers buffers_;
    pg::Vector<Waiting> waiting_;
};

}  // namespace seqcache::copy
