// The ids that a type can hold.
#pragma once

#include "pg/server.h"

namespace seqcache::health {

struct Bounds {
    int64 lowest = PG_INT64_MIN;
    int64 highest = PG_INT64_MAX;

    Bounds within(Bounds other) const {
        return {std::max(lowest, other.lowest), std::min(highest, other.highest)};
    }
    int64 end(bool ascending) const { return ascending ? highest : lowest; }
};

// Empty unless the type is an integer or numeric, or a domain over one.
std::optional<Bounds> bounds_of(Oid type, int32 modifier);

// The id in a value of an integer type or numeric. Empty unless a bigint can hold it exactly.
std::optional<int64> id_of(Datum value, Oid base_type);

}  // namespace seqcache::health
