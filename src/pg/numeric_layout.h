// Builds values of type numeric, whose layout is private to the server but fixed by its files.
#pragma once

#include "pg/memory.h"

namespace seqcache::pg {

// What a column's type modifier asks for. Mirrors numeric_typmod_precision and
// numeric_typmod_scale.
struct NumericLimits {
    // The precision is in the upper half. The scale is a signed number in the lowest 11 bits.
    explicit NumericLimits(int32 typmod)
        : apply(typmod >= VARHDRSZ),
          scale(static_cast<int16>((((typmod - VARHDRSZ) & 0x7FF) ^ 0x400) - 0x400)),
          whole_digits(static_cast<int16>(((typmod - VARHDRSZ) >> 16) - scale)) {}

    bool apply;
    int16 scale;
    int16 whole_digits;  // the most before the point; negative if zeros must follow it
};

// A finite number, as groups of four decimal digits.
struct Decimal {
    static constexpr int kGroupDigits = 4;
    static constexpr int kGroupBase = 10000;
    // The limits of the layout with a two-byte header.
    static constexpr int kMostScale = 63;
    static constexpr int kMostWeight = 63;

    bool is_negative;
    int scale;   // how many digits are shown after the point
    int weight;  // the first group counts kGroupBase to this power
    const int16* groups;
    int count;
};

// Mirrors make_result, and the check for overflow in apply_typmod. The number must be rounded to
// its scale already. Returns false on overflow, and if the server would use its other layout.
inline bool make_numeric(Decimal number, NumericLimits limits, Arena& arena, Datum& value) {
    for (; number.count > 0 && number.groups[0] == 0; number.count--) {
        number.groups++;
        number.weight--;
    }
    while (number.count > 0 && number.groups[number.count - 1] == 0) number.count--;
    if (number.count == 0) {
        number.is_negative = false;
        number.weight = 0;
    } else if (limits.apply) {
        const int first = number.groups[0];
        const int digits = 1 + (first >= 10) + (first >= 100) + (first >= 1000);
        if (number.weight * Decimal::kGroupDigits + digits > limits.whole_digits) return false;
    }
    if (number.scale > Decimal::kMostScale || std::abs(number.weight) > Decimal::kMostWeight)
        return false;

    constexpr int kIsShort = 0x8000;
    constexpr int kIsNegative = 0x2000;
    constexpr int kScaleShift = 7;
    constexpr int kWeightMask = 0x7F;
    const Size size = VARHDRSZ + (1 + number.count) * sizeof(uint16);
    char* memory = arena.allocate(size);
    SET_VARSIZE(memory, size);
    auto* words = reinterpret_cast<uint16*>(memory + VARHDRSZ);
    words[0] = kIsShort | (number.is_negative ? kIsNegative : 0) | number.scale << kScaleShift |
               (number.weight & kWeightMask);
    std::copy_n(number.groups, number.count, words + 1);
    value = PointerGetDatum(memory);
    return true;
}

}  // namespace seqcache::pg
