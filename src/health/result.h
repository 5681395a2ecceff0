// Returns a row of bigints from a function with OUT parameters.
#pragma once

#include "pg/server.h"

namespace seqcache::health {

// The function's declaration may leave out trailing values.
template <std::size_t N>
Datum bigints_or_nulls(FunctionCallInfo fcinfo, const std::array<std::optional<int64>, N>& row) {
    TupleDesc columns = nullptr;
    if (get_call_result_type(fcinfo, nullptr, &columns) != TYPEFUNC_COMPOSITE ||
        columns->natts > static_cast<int>(N)) {
        elog(ERROR, "function is declared with the wrong result");
    }
    std::array<Datum, N> values{};
    std::array<bool, N> nulls{};
    for (std::size_t i = 0; i < N; i++) {
        values[i] = Int64GetDatum(row[i].value_or(0));
        nulls[i] = !row[i].has_value();
    }
    return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values.data(), nulls.data()));
}

}  // namespace seqcache::health
