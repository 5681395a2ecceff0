// Finds the table that each row goes to.
#pragma once

#include "batch/ids.h"
#include "batch/target.h"

namespace seqcache::batch {

class Router {
  public:
    Router(Statement* statement, const RowFormat* format, const Ids* ids)
        : statement_(*statement), format_(*format), ids_(*ids) {}

    bool is_partitioned() const { return statement_.node->mt_partition_tuple_routing != nullptr; }

    // Also puts the row's values in its table's column order.
    Target& route(Row& row) {
        if (is_partitioned()) return route_to_partition(row);
        return targets_.empty() ? add_target(statement_.node->resultRelInfo) : *targets_[0];
    }

    // Whether routing this row might lock a partition that the statement has not locked yet. The
    // row must be routed next.
    bool may_lock_more(Row& row);

    const pg::Vector<Target*>& targets() const { return targets_; }

  private:
    // A partitioned table that routing has open.
    struct Level {
        PartitionKey key;
        PartitionDesc partitions;
        int* columns;   // the key's, as columns of the root counted from 0; -1 for an expression
        bool* reached;  // by partition
        Level** below;  // the same
    };

    Target& route_to_partition(Row& row);
    Target& add_target(ResultRelInfo* table);
    Level* make_level(Oid table) const;

    Statement& statement_;
    const RowFormat& format_;
    const Ids& ids_;
    pg::Vector<Target*> targets_;
    Level* top_ = nullptr;
};

}  // namespace seqcache::batch
