// The bytes of strings, and their order.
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

}  // namespace seqcache::btree
