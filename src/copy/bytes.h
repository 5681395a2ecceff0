// Looks at several bytes at once. All of these may read up to kReadAhead bytes past their input.
#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "pg/server.h"

namespace seqcache::copy {

constexpr int kReadAhead = 128;

// Words and vectors are taken apart with their first byte lowest.
constexpr bool kIsLittleEndian = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;

// The compiler turns these into the instructions that every x86-64 or ARM processor has.
using Bytes = uint8 __attribute__((vector_size(16)));
using Matches = int8 __attribute__((vector_size(16)));

template <typename T>
T load(const void* from) {
    T value;
    memcpy(&value, from, sizeof(T));
    return value;
}

// One bit for each byte of a comparison's result.
inline uint32 bits_of(Matches matches) {
#ifdef __SSE2__
    return _mm_movemask_epi8(load<__m128i>(&matches));
#else
    // The multiplier has every seventh bit set, which adds each byte's top bit into the top byte.
    const auto gather = [](uint64 half) {
        return static_cast<uint32>((half & 0x8080808080808080) * 0x0002040810204081 >> 56);
    };
    const auto halves = load<std::array<uint64, 2> >(&matches);
    return gather(halves[0]) | gather(halves[1]) << 8;
#endif
}

// The position of the first byte that `test` picks, or `length` if there is none.
template <typename Test>
int find_first(const char* text, int length, Test test) {
    for (int at = 0; at < length; at += sizeof(Bytes)) {
        if (const uint32 found = bits_of(test(load<Bytes>(text + at)))) {
            return std::min(at + pg_rightmost_one_pos32(found), length);
        }
    }
    return length;
}

// Whether every byte is a character of its own, in any encoding, and none is zero. Here and below,
// a subtraction wraps low bytes round, so that one comparison tests both ends of a range.
inline bool is_ascii(const char* text, int length) {
    return find_first(text, length, [](Bytes bytes) { return bytes - 1 >= 0x7F; }) == length;
}

inline int count_digits(const char* text, int length) {
    return find_first(text, length, [](Bytes bytes) { return bytes - '0' > 9; });
}

constexpr int kMostDigits = 19;  // any such number fits 64 bits

constexpr std::array<uint64, kMostDigits + 1> kPowersOfTen = [] {
    std::array<uint64, kMostDigits + 1> powers{1};
    for (int i = 1; i <= kMostDigits; i++) powers[i] = powers[i - 1] * 10;
    return powers;
}();

// The value of at most eight digits. The shifts drop the bytes after them and put zeros in front.
// Each multiplication then joins neighbours in pairs, the first times a power of ten plus the
// second: eight digits make four numbers, then two, then one.
inline uint32 value_of_word(const char* digits, int count) {
    const int half_shift = (8 - count) * 4;  // One shift cannot drop all 64 bits.
    uint64 word = (load<uint64>(digits) & 0x0F0F0F0F0F0F0F0F) << half_shift << half_shift;
    word = (word * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
    word = (word * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
    return word * (uint64{10000} << 32 | 1) >> 32;
}

// The value of at most kMostDigits digits.
inline uint64 value_of(const char* digits, int count) {
    if (count <= 8) return value_of_word(digits, count);
    const int first = std::max(count - 16, 0);
    return value_of_word(digits, first) * kPowersOfTen[16] +
           value_of_word(digits + first, count - 8 - first) * kPowersOfTen[8] +
           value_of_word(digits + count - 8, 8);
}

}  // namespace seqcache::copy
