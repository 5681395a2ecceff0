#include "btree/collation_guesser.h"

#include "btree/search.h"

namespace seqcache::btree {

// Compares two strings of two characters each.
bool CollationGuesser::is_less(uint16 a, char after_a, uint16 b, char after_b) const {
    struct alignas(varlena) Text {
        std::array<unsigned char, sizeof(varlena)> bytes;
    };
    const auto text_of = [this](uint16 code, char after) {
        Text text{};
        unsigned char* first = &text.bytes[VARHDRSZ_SHORT];
        *first = code;
        if (is_utf8_) unicode_to_utf8(code, first);
        const int length = is_utf8_ ? pg_utf_mblen(first) : 1;
        first[length] = after;
        SET_VARSIZE_SHORT(text.bytes.data(), VARHDRSZ_SHORT + length + 1);
        return text;
    };
    const Text x = text_of(a, after_a);
    const Text y = text_of(b, after_b);
    return DatumGetInt32(FunctionCall2Coll(comparison_, collation_, PointerGetDatum(&x),
                                           PointerGetDatum(&y))) < 0;
}

// Finds a character's weight by putting it before two different letters. A collation compares the
// letters of whole strings before their accents and case, so the second letters decide if the first
// ones count as the same, or count for nothing.
void CollationGuesser::learn(Character character) {
    const uint16 code = character.code;
    // No letter is both below "e" and above "t". So the character was skipped, and "b" and "v" were
    // compared.
    if (is_less(code, 'b', 'e', 'e') && is_less('t', 'e', code, 'v')) {
        weights_[code] = kIgnored;
        return;
    }
    // The first known letter that is not below the character. If it is above it, the character is a
    // new letter, and the later ones move up.
    const int place =
        bisect(0, letter_count_, [&](int i) { return is_less(letters_[i], 'e', code, 'b'); });
    const auto weight = static_cast<uint8>(kFirstWeight + place);
    if (place == letter_count_ || is_less(code, 'e', letters_[place], 'b')) {
        if (letter_count_ == static_cast<int>(letters_.size())) {
            weights_[code] = kUnknowable;
            return;
        }
        for (uint8& other : weights_) other += other >= weight && other < kUnseen ? 1 : 0;
        letters_[letter_count_++] = code;
        std::rotate(letters_.begin() + place, letters_.begin() + letter_count_ - 1,
                    letters_.begin() + letter_count_);
    }
    weights_[code] = weight;
}

}  // namespace seqcache::btree
