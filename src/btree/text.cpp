#include "btree/text.h"

#include "btree/search.h"

namespace seqcache::btree {
namespace {

// A text value of one or two characters.
class ShortText {
  public:
    explicit ShortText(char first, char second = 0) : bytes_{0, first, second} {
        SET_VARSIZE_SHORT(bytes_.data(), second == 0 ? 2 : 3);
    }
    Datum datum() const { return PointerGetDatum(bytes_.data()); }

  private:
    alignas(varlena) std::array<char, sizeof(varlena)> bytes_;
};

}  // namespace

Alphabet Alphabet::of(FmgrInfo* comparison, Oid collation) {
    const auto is_less = [&](const ShortText& a, const ShortText& b) {
        return DatumGetInt32(FunctionCall2Coll(comparison, collation, a.datum(), b.datum())) < 0;
    };
    std::array<char, '~' - ' ' + 1> sorted;
    for (int count = 0; count < static_cast<int>(sorted.size()); count++) {
        const char next = sorted[count] = static_cast<char>(' ' + count);
        const int place =
            bisect(0, count, [&](int i) { return is_less(ShortText(sorted[i]), ShortText(next)); });
        std::rotate(sorted.begin() + place, sorted.begin() + count, sorted.begin() + count + 1);
    }

    Alphabet alphabet;
    alphabet.weights_.fill(kUnknown);
    uint8 weight = kIgnored;
    char previous = 0;
    for (const char next : sorted) {
        // Where the first characters count for nothing, or as equal, the second ones decide.
        const bool is_ignored = previous == 0 && is_less(ShortText('a'), ShortText(next, 'b')) &&
                                is_less(ShortText(next), ShortText('a'));
        if (!is_ignored) {
            if (previous == 0 || is_less(ShortText(previous, 'b'), ShortText(next, 'a'))) weight++;
            previous = next;
        }
        alphabet.weights_[static_cast<uint8>(next)] = weight;
    }
    return alphabet;
}

}  // namespace seqcache::btree
