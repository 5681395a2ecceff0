// seqcache.nextval, seqcache.currval and seqcache.nextvals.
#include "sequence/functions.h"

#include "pg/catalog.h"
#include "sequence/draw.h"

using seqcache::sequence::draw;
using seqcache::sequence::Range;

SEQCACHE_FUNCTION(seqcache_nextval) { PG_RETURN_INT64(draw(PG_GETARG_OID(0), 1, true).first); }

SEQCACHE_FUNCTION(seqcache_currval) {
    PG_RETURN_INT64(seqcache::sequence::current_value(PG_GETARG_OID(0)));
}

SEQCACHE_FUNCTION(seqcache_nextvals) {
    // Otherwise a mistyped count would use up a sequence before anyone could cancel.
    constexpr int64 kMostPerVisit = 1'000'000;

    int64 left = PG_GETARG_INT64(1);
    if (left < 0) {
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("count of values must not be negative"));
    }
    InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
    const auto* result = reinterpret_cast<ReturnSetInfo*>(fcinfo->resultinfo);
    while (left > 0) {
        CHECK_FOR_INTERRUPTS();
        const Range range = draw(PG_GETARG_OID(0), std::min(left, kMostPerVisit), true);
        for (int64 i = 0; i < range.count; i++) {
            Datum value = Int64GetDatum(range.first + i * range.step);
            bool is_null = false;
            tuplestore_putvalues(result->setResult, result->setDesc, &value, &is_null);
        }
        left -= range.count;
    }
    return 0;
}

namespace seqcache::sequence {

bool is_nextval(Oid function) {
    static pg::CatalogCache<bool> known("seqcache nextval functions");
    if (function < FirstNormalObjectId) return function == F_NEXTVAL;
    return known.get(function, [function] {
        return pg::is_own_function(function, "seqcache_nextval", seqcache_nextval);
    });
}

bool is_sequence_function(Oid function) {
    return function == F_CURRVAL || function == F_LASTVAL || is_nextval(function) ||
           pg::is_own_function(function, "seqcache_currval", seqcache_currval) ||
           pg::is_own_function(function, "seqcache_nextvals", seqcache_nextvals);
}

}  // namespace seqcache::sequence
