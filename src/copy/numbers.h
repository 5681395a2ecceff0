// Parses plain decimal numbers. Each function returns false for any other spelling, and for a value
// that its type refuses.
#pragma once

#include <limits>

#include "copy/bytes.h"
#include "copy/nearest_float.h"
#include "pg/numeric_layout.h"

namespace seqcache::copy {

// Steps over a sign, and returns whether it was a minus.
inline bool take_sign(const char*& text, int& length) {
    const bool is_negative = *text == '-';
    const int width = static_cast<int>(length > 0) & static_cast<int>(is_negative | (*text == '+'));
    text += width;
    length -= width;
    return is_negative;
}

// Mirrors pg_strtoint16, pg_strtoint32 and pg_strtoint64.
template <typename Integer>
bool parse_integer(const char* text, int length, Datum& value) {
    const bool is_negative = take_sign(text, length);
    if (length == 0 || length > kMostDigits || count_digits(text, length) != length) return false;
    const uint64 size = value_of(text, length);
    if (size > uint64{std::numeric_limits<Integer>::max()} + is_negative) return false;
    value = Int64GetDatum(static_cast<int64>(is_negative ? 0 - size : size));
    return true;
}

// The sign, digits and point that a field begins with.
struct DecimalText {
    DecimalText(const char* text, int length) : is_negative(take_sign(text, length)) {
        whole = text;
        whole_digits = count_digits(text, length);
        const bool has_point = whole_digits < length && text[whole_digits] == '.';
        fraction = whole + whole_digits + has_point;
        rest_length = length - whole_digits - has_point;
        fraction_digits = count_digits(fraction, rest_length);
        rest_length -= fraction_digits;
    }

    int digits() const { return whole_digits + fraction_digits; }
    const char* rest() const { return fraction + fraction_digits; }

    bool is_negative;
    const char* whole;
    int whole_digits;
    const char* fraction;
    int fraction_digits;
    int rest_length;
};

// Mirrors numeric_in and apply_typmod: a column with a scale rounds halves away from zero, and any
// other keeps the number of decimals that was written.
inline bool parse_numeric(const char* text, int length, pg::NumericLimits limits, pg::Arena& arena,
                          Datum& value) {
    constexpr int kLongest = 64;
    constexpr int kWidth = pg::Decimal::kGroupDigits;
    if (length > kLongest) return false;
    const DecimalText number(text, length);
    if (number.digits() == 0 || number.rest_length != 0) return false;
    const int scale = limits.apply ? limits.scale : number.fraction_digits;
    const int kept = std::min(number.fraction_digits, scale);

    // The first group is for a carry, and those at the ends of the number may be partly filled.
    std::array<int16, kLongest / kWidth + 3> groups;
    groups[0] = 0;
    int count = 1;
    for (int at = 0, width = (number.whole_digits - 1U) % kWidth + 1; at < number.whole_digits;
         at += std::exchange(width, kWidth)) {
        groups[count++] = static_cast<int16>(value_of_word(number.whole + at, width));
    }
    const int weight = count - 1;
    int last_place = 1;
    for (int at = 0; at < kept; at += kWidth) {
        const int width = std::min(kWidth, kept - at);
        last_place = static_cast<int>(kPowersOfTen[kWidth - width]);
        groups[count++] =
            static_cast<int16>(value_of_word(number.fraction + at, width) * last_place);
    }
    if (kept < number.fraction_digits && number.fraction[kept] >= '5') {
        int at = count - 1;
        for (groups[at] += last_place; groups[at] == pg::Decimal::kGroupBase; groups[--at]++) {
            groups[at] = 0;
        }
    }
    return pg::make_numeric({number.is_negative, scale, weight, groups.data(), count}, limits,
                            arena, value);
}

// Mirrors float4in and float8in_internal.
template <typename Float>
bool parse_float(const char* text, int length, Datum& value) {
    const DecimalText number(text, length);
    if (number.digits() == 0 || number.whole_digits > kMostDigits) return false;
    int exponent = -number.fraction_digits;
    if (number.rest_length > 0) {
        Datum written = 0;
        if ((*number.rest() != 'e' && *number.rest() != 'E') ||
            !parse_integer<int16>(number.rest() + 1, number.rest_length - 1, written)) {
            return false;
        }
        exponent += DatumGetInt16(written);
    }

    uint64 digits = value_of(number.whole, number.whole_digits);
    // Zeros after the point do not count towards the digits that must fit 64 bits.
    int zeros = 0;
    if (number.digits() > kMostDigits) {
        if (digits != 0) return false;
        zeros = find_first(number.fraction, number.fraction_digits,
                           [](Bytes bytes) { return bytes != '0'; });
    }
    const int more = number.fraction_digits - zeros;
    if (more > kMostDigits) return false;
    digits = digits * kPowersOfTen[more] + value_of(number.fraction + zeros, more);

    Float result = 0;
    if (digits != 0 && !find_nearest_float(digits, exponent, result)) return false;
    // Times 1 or -1, which keeps the sign of a negative zero.
    result *= 1 - 2 * static_cast<int>(number.is_negative);
    value = sizeof(Float) == sizeof(float4) ? Float4GetDatum(result) : Float8GetDatum(result);
    return true;
}

}  // namespace seqcache::copy
