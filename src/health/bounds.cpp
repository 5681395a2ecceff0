#include "health/bounds.h"

#include "pg/numeric_layout.h"

namespace seqcache::health {
namespace {

Bounds numeric_bounds(int32 modifier) {
    constexpr int kDigitsOfBigint = 19;
    const pg::NumericLimits limits(modifier);
    if (!limits.apply || limits.whole_digits >= kDigitsOfBigint) return {};
    int64 nines = 0;
    for (int i = 0; i < limits.whole_digits; i++) nines = nines * 10 + 9;
    return {-nines, nines};
}

int compare(Datum numeric, int64 id) {
    return DatumGetInt32(
        DirectFunctionCall2(numeric_cmp, numeric, NumericGetDatum(int64_to_numeric(id))));
}

std::optional<int64> whole_number(Datum stored) {
    const Datum numeric = NumericGetDatum(DatumGetNumeric(stored));
    if (compare(numeric, PG_INT64_MIN) < 0 || compare(numeric, PG_INT64_MAX) > 0) return {};
    const int64 rounded = DatumGetInt64(DirectFunctionCall1(numeric_int8, numeric));
    return compare(numeric, rounded) == 0 ? std::optional(rounded) : std::nullopt;
}

}  // namespace

std::optional<int64> id_of(Datum value, Oid base_type) {
    if (base_type == INT2OID) return DatumGetInt16(value);
    if (base_type == INT4OID) return DatumGetInt32(value);
    if (base_type == INT8OID) return DatumGetInt64(value);
    return whole_number(value);
}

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
