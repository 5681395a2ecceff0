// Searches of a sorted range. Each returns the first position in [low, high) for which `before` is
// false, or high.
#pragma once

#include "pg/server.h"

namespace seqcache::btree {

template <typename Before>
inline int bisect(int low, int high, Before before) {
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (before(middle)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// For an answer that is expected about `step` positions after low.
template <typename Before>
inline int gallop(int low, int high, int step, Before before) {
    for (; step <= high - low && before(low + step - 1); step *= 2) low += step;
    return bisect(low, std::min(high, low + step - 1), before);
}

// For an answer that is expected at `guess`, which lies in the range.
template <typename Before>
inline int search_near(int low, int high, int guess, Before before) {
    if (before(guess)) return gallop(guess + 1, high, 1, before);
    return guess - gallop(0, guess - low, 1, [&](int back) { return !before(guess - 1 - back); });
}

// Where a key would be among `count` keys spread evenly over [low, high).
inline int interpolate(int64 key, int64 low, int64 high, int count) {
    if (key <= low) return 0;
    if (key >= high) return count - 1;
    // The differences may exceed an int64, but not a uint64.
    const auto part = static_cast<double>(static_cast<uint64>(key) - static_cast<uint64>(low));
    const auto whole = static_cast<double>(static_cast<uint64>(high) - static_cast<uint64>(low));
    return std::min(static_cast<int>(part * count / whole), count - 1);
}

}  // namespace seqcache::btree
