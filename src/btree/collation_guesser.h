// Guesses a collation's order from what it has said about single characters.
//
// Most strings are ordered by the first letters in which they differ, whatever their case and
// accents, but not all: "ch" may be one letter, and "10" a number. So a guess only tells a search
// where to look, and the collation has the last word.
#pragma once

#include "btree/text.h"
#include "pg/collation.h"

namespace seqcache::btree {

// Knows the characters of one byte, and in UTF-8 those of two, which cover the Latin, Greek,
// Cyrillic, Hebrew and Arabic scripts.
class CollationGuesser {
  public:
    CollationGuesser(FmgrInfo* comparison, Oid collation)
        : comparison_(comparison), collation_(collation) {
        weights_.fill(kUnseen);
    }

    // The probable order of two strings whose first `same` bytes agree, or 0 if it cannot tell. A
    // character that it meets for the first time costs a dozen calls of the comparison function.
    int guess(Bytes a, Bytes b, Size same) {
        if (same > 0 && is_utf8_ && starts_pair(a.data[same - 1])) same--;
        for (Size i = same, j = same;;) {
            const Character x = next(a, i);
            const Character y = next(b, j);
            if (unlikely(std::max(x.weight, y.weight) >= kUnseen)) {
                if (x.weight == kUnseen || y.weight == kUnseen) learn(x.weight == kUnseen ? x : y);
                return 0;
            }
            if (x.weight != y.weight) return x.weight < y.weight ? -1 : 1;
            if (x.weight == kEnd) return 0;
        }
    }

    // A number that probably rises with the string, of which the first bytes are skipped.
    uint64 number_of(Bytes text, Size skipped) const {
        if (skipped > 0 && is_utf8_ && starts_pair(text.data[skipped - 1])) skipped--;
        uint64 number = 0;
        for (Size taken = 0; taken < sizeof(number); taken++) {
            number = number << BITS_PER_BYTE | next(text, skipped).weight;
        }
        return number;
    }

  private:
    // Letters have the weights in between.
    static constexpr uint8 kEnd = 0;
    static constexpr uint8 kIgnored = 1;
    static constexpr uint8 kUnseen = PG_UINT8_MAX - 1;
    static constexpr uint8 kUnknowable = PG_UINT8_MAX;
    static constexpr int kFirstWeight = kIgnored + 1;
    static constexpr int kBitsInSecondByte = 6;
    static constexpr int kCodes = 1 << 11;  // a UTF-8 character of two bytes has 11 bits

    struct Character {
        uint16 code;
        uint8 weight;
    };

    static bool starts_pair(uint8 byte) { return (byte & 0xE0) == 0xC0; }

    // Reads on to a character that is not ignored.
    Character next(Bytes text, Size& at) const {
        while (at < text.size) {
            uint16 code = static_cast<uint8>(text.data[at++]);
            if (IS_HIGHBIT_SET(code) && !is_single_byte_) {
                if (!is_utf8_ || !starts_pair(code) || at == text.size) return {0, kUnknowable};
                code = (code << kBitsInSecondByte | (text.data[at++] & 0x3F)) % kCodes;
            }
            if (weights_[code] != kIgnored) return {code, weights_[code]};
        }
        return {0, kEnd};
    }

    bool is_less(uint16 a, char after_a, uint16 b, char after_b) const;
    void learn(Character character);

    FmgrInfo* comparison_;
    Oid collation_;
    bool is_utf8_ = GetDatabaseEncoding() == PG_UTF8;
    bool is_single_byte_ = pg_database_encoding_max_length() == 1;
    int letter_count_ = 0;
    std::array<uint16, kUnseen - kFirstWeight> letters_;  // a character of each weight, in order
    std::array<uint8, kCodes> weights_;
};

}  // namespace seqcache::btree
