// Memory errors, built as the library is, which the checks must catch. An argument keeps the
// compiler from seeing each one.
#include "pg/server.h"

extern "C" {
#pragma GCC visibility push(default)
PG_MODULE_MAGIC;
PG_FUNCTION_INFO_V1(write_in_chunk);
PG_FUNCTION_INFO_V1(read_freed_chunk);
PG_FUNCTION_INFO_V1(read_stack_array);
PG_FUNCTION_INFO_V1(read_word_at);
#pragma GCC visibility pop

// Writes the byte at the second argument, in a chunk as long as the first.
Datum write_in_chunk(PG_FUNCTION_ARGS) {
    auto* chunk = static_cast<char*>(palloc(PG_GETARG_INT32(0)));
    chunk[PG_GETARG_INT32(1)] = 1;
    pfree(chunk);
    PG_RETURN_INT32(0);
}

Datum read_freed_chunk(PG_FUNCTION_ARGS) {
    auto* chunk = static_cast<char*>(palloc0(PG_GETARG_INT32(0)));
    pfree(chunk);
    PG_RETURN_INT32(chunk[0]);
}

Datum read_stack_array(PG_FUNCTION_ARGS) {
    char bytes[16] = {};
    const char* volatile hidden = bytes;
    PG_RETURN_INT32(hidden[PG_GETARG_INT32(0)]);
}

Datum read_word_at(PG_FUNCTION_ARGS) {
    auto* chunk = static_cast<char*>(palloc0(16));
    PG_RETURN_INT32(*reinterpret_cast<int32*>(chunk + PG_GETARG_INT32(0)));
}
}
