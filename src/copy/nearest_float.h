// Rounds a decimal number to the nearest float, as strtod does.
//
// The number is digits * 10^exponent. A table has the leading 64 bits of each power of ten. With
// the digits shifted up to fill 64 bits too, the top 62 bits of the product are an integer `low`,
// and the number lies between low and low + 2, times a known power of two.
//
// The processor rounds both integers to the nearest float. Rounding keeps order, so if they give
// the same float, so does the number, and scaling by the power of two is exact. Otherwise the
// number is nearly halfway between two floats, and is left to the server.
#pragma once

#include <limits>

#include "copy/bytes.h"

namespace seqcache::copy {

// Within this, 19 digits times a power of ten are far from both ends of a double's range.
constexpr int kMostExponent = 280;

// The power is at least bits * 2^twos, and less than (bits + 2) * 2^twos.
struct PowerOfTen {
    uint64 bits;  // the highest is set
    int twos;
};

// Each step works with 128 bits and rounds down, so that all together lose far less than the 64th.
constexpr std::array<PowerOfTen, 2 * kMostExponent + 1> kWidePowersOfTen = [] {
    std::array<PowerOfTen, 2 * kMostExponent + 1> powers{};
    for (const int step : {1, -1}) {
        uint128 bits = uint128{1} << 127;
        int twos = -63;
        for (int i = 0; i <= kMostExponent; i++) {
            powers[kMostExponent + i * step] = {static_cast<uint64>(bits >> 64), twos};
            // To stay within 128 bits, multiply by 10/16 and move the 16 into the exponent.
            bits = step > 0 ? bits / 16 * 10 : bits / 10;
            if (step > 0) twos += 4;
            for (; bits >> 127 == 0; twos--) bits <<= 1;
        }
    }
    return powers;
}();

// For number * 10^exponent, which must be positive. Also returns false if the result would lose
// precision to underflow, or overflow.
template <typename Float>
bool find_nearest_float(uint64 number, int exponent, Float& result) {
    if (std::abs(exponent) > kMostExponent) return false;
    const PowerOfTen power = kWidePowersOfTen[kMostExponent + exponent];
    const int zeros = 63 - pg_leftmost_one_pos64(number);
    // The shift drops less than 1, and the power's missing bits are worth less than a half.
    constexpr int kShift = 66;
    const auto low = static_cast<int64>(uint128{number << zeros} * power.bits >> kShift);
    const auto rounded = static_cast<Float>(low);
    if (rounded != static_cast<Float>(low + 2)) return false;

    // A double's exponent starts at bit 52, and has a bias of 1023.
    const uint64 power_of_two = static_cast<uint64>(1023 + power.twos + kShift - zeros) << 52;
    const double scaled = rounded * load<double>(&power_of_two);
    result = static_cast<Float>(scaled);
    return scaled > std::numeric_limits<Float>::min() &&
           scaled <= std::numeric_limits<Float>::max();
}

}  // namespace seqcache::copy
