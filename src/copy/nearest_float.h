// Rounds a decimal number to the nearest float, as strtod does.
//
// One multiplication by the leading bits of a power of ten puts the number between two integers,
// times a power of two. Rounding keeps order, so if both round to the same float, the number does.
// Otherwise it is nearly halfway between two floats, and is left to the server.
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

    const uint64 power_of_two = static_cast<uint64>(1023 + power.twos + kShift - zeros) << 52;
    const double scaled = rounded * load<double>(&power_of_two);
    result = static_cast<Float>(scaled);
    return scaled > std::numeric_limits<Float>::min() &&
           scaled <= std::numeric_limits<Float>::max();
}

}  // namespace seqcache::copy
