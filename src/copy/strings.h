// Makes values of the character types, from text that is valid in the database's encoding.
#pragma once

#include "copy/bytes.h"
#include "pg/memory.h"
#include "pg/parsing.h"

namespace seqcache::copy {

inline Datum make_text(const char* text, int length, int spaces, pg::Arena& arena) {
    const Size size = VARHDRSZ + length + spaces;
    char* memory = arena.allocate(size);
    SET_VARSIZE(memory, size);
    pg::copy_bytes(memory + VARHDRSZ, text, length);
    if (spaces > 0) memset(memory + VARHDRSZ + length, ' ', spaces);
    return PointerGetDatum(memory);
}

inline int count_characters(const char* text, int length) {
    return is_ascii(text, length) ? length : pg_mbstrlen_with_len(text, length);
}

// Mirrors varchar_input, for a value that is not too long.
inline bool make_varchar(const char* text, int length, int32 typmod, pg::Arena& arena,
                         Datum& value) {
    const int most = typmod - VARHDRSZ;
    if (most >= 0 && length > most && count_characters(text, length) > most) return false;
    value = make_text(text, length, 0, arena);
    return true;
}

// Mirrors bpchar_input, for a value that is not too long.
inline bool make_char(const char* text, int length, int32 typmod, pg::Arena& arena, Datum& value) {
    const int spaces = typmod < VARHDRSZ ? 0 : typmod - VARHDRSZ - count_characters(text, length);
    if (spaces < 0) return false;
    value = make_text(text, length, spaces, arena);
    return true;
}

}  // namespace seqcache::copy
