// seqcache.stats and its reset function.
#include "counters/counters.h"

namespace counters = seqcache::counters;

SEQCACHE_FUNCTION(seqcache_stats) {
    InitMaterializedSRF(fcinfo, 0);
    const auto* result = reinterpret_cast<ReturnSetInfo*>(fcinfo->resultinfo);
    for (int i = 0; i < counters::kCount; i++) {
        std::array<Datum, 4> values = {CStringGetTextDatum(counters::labels[i].name),
                                       UInt64GetDatum(counters::total(i)),
                                       UInt64GetDatum(counters::session[i]),
                                       CStringGetTextDatum(counters::labels[i].description)};
        std::array<bool, 4> nulls{};
        tuplestore_putvalues(result->setResult, result->setDesc, values.data(), nulls.data());
    }
    return 0;
}

SEQCACHE_FUNCTION(seqcache_reset_stats) {
    counters::reset();
    PG_RETURN_VOID();
}
