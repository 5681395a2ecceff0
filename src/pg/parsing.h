// The parts of NextCopyFrom that differ between versions. Columns are counted from 0.
#pragma once

#include "pg/server.h"

SEQCACHE_EXPORT_BEGIN
#include "mb/pg_wchar.h"
SEQCACHE_EXPORT_END

namespace seqcache::pg {

// The text of the option DEFAULT, or null.
inline const char* default_marker([[maybe_unused]] CopyFromState copy) {
#if PG_VERSION_NUM >= 160000
    return copy->opts.default_print;
#else
    return nullptr;
#endif
}

// Records whether the column's field is that marker. Returns the default that it stands for, or
// null if it stands for none.
inline ExprState* mark_default([[maybe_unused]] CopyFromState copy, [[maybe_unused]] int column,
                               [[maybe_unused]] bool is_marked) {
#if PG_VERSION_NUM >= 160000
    copy->defaults[column] = is_marked;
    return is_marked ? copy->defexprs[column] : nullptr;
#else
    return nullptr;
#endif
}

// The default for the i-th of the columns that the input lacks.
inline ExprState* missing_default(CopyFromState copy, int i) {
#if PG_VERSION_NUM >= 160000
    return copy->defexprs[copy->defmap[i]];
#else
    return copy->defexprs[i];
#endif
}

// Whether a line that ON_ERROR skips gets its defaults all the same, and so uses up ids.
constexpr bool kComputesDefaultsOfBadLines = PG_VERSION_NUM >= 180000;

// Calls the column's input function. Under ON_ERROR, counts a soft error and returns false.
inline bool call_input_function(CopyFromState copy, int column, char* text, int32 typmod,
                                Datum& value) {
    FmgrInfo* function = &copy->in_functions[column];
#if PG_VERSION_NUM >= 170000
    if (InputFunctionCallSafe(function, text, copy->typioparams[column], typmod,
                              reinterpret_cast<Node*>(copy->escontext), &value)) {
        return true;
    }
    copy->num_errors++;
    return false;
#else
    value = InputFunctionCall(function, text, copy->typioparams[column], typmod);
    return true;
#endif
}

}  // namespace seqcache::pg
