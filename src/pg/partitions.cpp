#include "pg/partitions.h"

namespace seqcache::pg {

// Mirrors get_partition_for_tuple, for keys without NULLs.
int partition_position(PartitionKey key, const PartitionDescData* partitions, Datum* values) {
    if (partitions->nparts == 0) return -1;
    PartitionBoundInfo bounds = partitions->boundinfo;
    bool is_equal = false;
    int position = -1;
    if (key->strategy == PARTITION_STRATEGY_HASH) {
        std::array<bool, PARTITION_MAX_KEYS> nulls{};
        const uint64 hash = compute_partition_hash_value(key->partnatts, key->partsupfunc,
                                                         key->partcollation, values, nulls.data());
        position = bounds->indexes[hash % bounds->nindexes];
    } else if (key->strategy == PARTITION_STRATEGY_LIST) {
        const int at = partition_list_bsearch(key->partsupfunc, key->partcollation, bounds,
                                              values[0], &is_equal);
        if (at >= 0 && is_equal) position = bounds->indexes[at];
    } else {
        const int below = partition_range_datum_bsearch(key->partsupfunc, key->partcollation,
                                                        bounds, key->partnatts, values, &is_equal);
        position = bounds->indexes[below + 1];
    }
    return position >= 0 ? position : bounds->default_index;
}

}  // namespace seqcache::pg
