// Looks a key up in a partitioned table's bounds, without opening or locking any partition.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// The position among the partitions, or -1 if none takes these values. They must not be NULL.
int partition_position(PartitionKey key, const PartitionDescData* partitions, Datum* values);

}  // namespace seqcache::pg
