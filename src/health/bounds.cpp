#include "health/bounds.h"

namespace seqcache::health {
namespace {

Bounds numeric_bounds(int32 modifier) {
    constexpr int kDigitsOfBigint = 19;
    if (modifier < VARHDRSZ) return {};
    // The precision is in the upper half; the scale is a signed number in the lowest 11 bits.
    const int packed = modifier - VARHDRSZ;
    const int digits = (packed >> 16) - ((packed & 0x3ff) - (packed & 0x400));
    if (digits >= kDigitsOfBigint) return {};
    int64 nines = 0;
    for (int i = 0; i < digits; i++) nines = nines * 10 + 9;
    return {-nines, nines};
}

}  // namespace

std::optional<Bounds> bounds_of(Oid type, int32 modifier) {
    if (get_typtype(type) == '\0') return std::nullopt;
    switch (getBaseTypeAndTypmod(type, &modifier)) {
        case INT2OID:
            return Bounds{PG_INT16_MIN, PG_INT16_MAX};
        case INT4OID:
            return Bounds{PG_INT32_MIN, PG_INT32_MAX};
        case INT8OID:
            return Bounds{};
        case NUMERICOID:
            return numeric_bounds(modifier);
        default:
            return std::nullopt;
    }
}

}  // namespace seqcache::health

// The last id that a type can hold in one direction. Null unless it is an integer or numeric.
SEQCACHE_FUNCTION(seqcache_type_limit) {
    const auto bounds = seqcache::health::bounds_of(PG_GETARG_OID(0), PG_GETARG_INT32(1));
    if (!bounds) PG_RETURN_NULL();
    PG_RETURN_INT64(bounds->end(PG_GETARG_BOOL(2)));
}
