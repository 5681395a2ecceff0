// Turns a field of text or CSV into the value that its type's input function would return.
#pragma once

#include "copy/numbers.h"
#include "copy/strings.h"
#include "copy/times.h"

namespace seqcache::copy {

// Leans on boolin, which calls the same function once it has removed any spaces.
inline bool parse_boolean(const char* text, int length, Datum& value) {
    // Without branches, since the values often alternate at random.
    bool result = (*text == 't') | (*text == '1');
    const bool is_letter = result | (*text == 'f') | (*text == '0');
    // Given one byte, the server's function may look at a second.
    if (length <= 1 ? length == 0 || !is_letter : !parse_bool_with_len(text, length, &result))
        return false;
    value = BoolGetDatum(result);
    return true;
}

// Reads 32 digits, with the usual four hyphens or without. Mirrors string_to_uuid.
inline bool parse_uuid(const char* text, int length, pg::Arena& arena, Datum& value) {
    using Words = uint64 __attribute__((vector_size(16)));
    using Pairs = uint16 __attribute__((vector_size(16)));
    using HalfUuid = uint8 __attribute__((vector_size(8)));
    const auto joined = [text](int first, int second) {
        return load<uint32>(text + first) | uint64{load<uint32>(text + second)} << 32;
    };
    std::array<Words, 2> digits;
    if (length == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-') {
        digits = {Words{load<uint64>(text), joined(9, 14)},
                  Words{joined(19, 24), load<uint64>(text + 28)}};
    } else if (length == 32) {
        digits = {load<Words>(text), load<Words>(text + sizeof(Words))};
    } else {
        return false;
    }
    std::array<HalfUuid, 2> uuid;
    for (int i = 0; i < 2; i++) {
        const auto bytes = load<Bytes>(&digits[i]);
        const Matches is_letter = (bytes | 0x20) - 'a' < 6;
        if (bits_of(is_letter | (bytes - '0' < 10)) != 0xFFFF) return false;
        // The low four bits of a digit are its value, and those of a letter are its value less 9.
        const Bytes nibbles = (bytes & 0x0F) + (load<Bytes>(&is_letter) & 9);
        const auto pairs = load<Pairs>(&nibbles);
        uuid[i] = __builtin_convertvector(pairs << 4 | pairs >> 8, HalfUuid);
    }
    value = PointerGetDatum(memcpy(arena.allocate(sizeof(uuid)), &uuid, sizeof(uuid)));
    return true;
}

// Returns false if the field is left to the input function. Raises no error about the data.
pg_attribute_always_inline bool parse_text_field(const char* text, int length, Column& column,
                                                 pg::IsoLetters& letters, pg::Arena& arena,
                                                 Datum& value) {
    switch (column.type) {
        case Type::Int2:
            return parse_integer<int16>(text, length, value);
        case Type::Int4:
            return parse_integer<int32>(text, length, value);
        case Type::Int8:
            return parse_integer<int64>(text, length, value);
        case Type::Bool:
            return parse_boolean(text, length, value);
        case Type::Text:
        case Type::Varchar:
            return make_varchar(text, length, column.typmod, arena, value);
        case Type::Char:
            return make_char(text, length, column.typmod, arena, value);
        case Type::Numeric:
            return parse_numeric(text, length, column.limits, arena, value);
        case Type::Float4:
            return parse_float<float4>(text, length, value);
        case Type::Float8:
            return parse_float<float8>(text, length, value);
        case Type::Uuid:
            return parse_uuid(text, length, arena, value);
        case Type::Date:
            return parse_date(text, length, value);
        case Type::Timestamp:
        case Type::TimestampTz:
            return parse_timestamp(text, length, column, letters, value);
        case Type::Other:
            return false;
    }
    pg_unreachable();
}

}  // namespace seqcache::copy
