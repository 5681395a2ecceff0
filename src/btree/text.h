// Cheap comparisons of strings: an exact one by bytes, and a guess at a collation's.
#pragma once

#include "pg/server.h"

namespace seqcache::btree {

struct Bytes {
    const char* data;
    Size size;
};

// Of a value that is neither compressed nor external.
inline Bytes bytes_of(const char* value) { return {VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)}; }

// Mirrors bcTruelen.
inline Bytes without_padding(Bytes text) {
    while (text.size > 0 && text.data[text.size - 1] == ' ') text.size--;
    return text;
}

inline Size common_length(Bytes a, Bytes b) {
    constexpr Size kWord = sizeof(uint64);
    const Size most = std::min(a.size, b.size);
    Size same = 0;
    while (same + kWord <= most && memcmp(a.data + same, b.data + same, kWord) == 0) same += kWord;
    while (same < most && a.data[same] == b.data[same]) same++;
    return same;
}

// Mirrors byteacmp, internal_text_pattern_compare, and varstr_cmp under the C collation.
inline int compare_bytes(Bytes a, Bytes b) {
    const int order = memcmp(a.data, b.data, std::min(a.size, b.size));
    if (order != 0) return order < 0 ? -1 : 1;
    return static_cast<int>(a.size > b.size) - static_cast<int>(a.size < b.size);
}

// The order in which a collation puts the printable ASCII characters. Most strings are ordered by
// the first of those in which they differ, but not all: "ch" may be one letter, and "10" a number.
// So this only tells a search where to look, and the collation has the last word.
class Alphabet {
  public:
    // Asks the comparison function about some hundreds of short strings.
    static Alphabet of(FmgrInfo* comparison, Oid collation);

    // The probable order of two strings whose first `same` bytes agree, or 0 if it cannot tell.
    int guess(Bytes a, Bytes b, Size same) const {
        for (Size i = same, j = same;; i++, j++) {
            const int x = next_weight(a, i);
            const int y = next_weight(b, j);
            if (x == kUnknown || y == kUnknown) return 0;
            if (x != y) return x < y ? -1 : 1;
            if (x == kEnd) return 0;
        }
    }

    // A number that probably rises with the string.
    uint64 number_of(Bytes text) const {
        uint64 number = 0;
        for (Size taken = 0, i = 0; taken < sizeof(number); taken++, i++) {
            number = number << BITS_PER_BYTE | next_weight(text, i);
        }
        return number;
    }

  private:
    static constexpr uint8 kEnd = 0;
    static constexpr uint8 kIgnored = 1;
    static constexpr uint8 kUnknown = PG_UINT8_MAX;

    uint8 next_weight(Bytes text, Size& at) const {
        for (; at < text.size; at++) {
            const uint8 weight = weights_[static_cast<uint8>(text.data[at])];
            if (weight != kIgnored) return weight;
        }
        return kEnd;
    }

    std::array<uint8, PG_UINT8_MAX + 1> weights_;  // a letter's cases have the same
};

}  // namespace seqcache::btree
