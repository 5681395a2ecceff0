// Each entry gets a rank: a number of at most 40 bits, made from its first column, that does not
// fall as keys rise. The rank and the entry's position are packed into one word, and a radix sort
// orders those words without touching the entries. Only entries of equal rank are then compared.
//
// For strings the rank may be wrong: a collation is guessed, padding counts, and a compressed value
// has none. So a last pass of exact comparisons follows, which is linear if the ranks were right.
#include "btree/sort.h"

#include "pg/memory.h"

namespace seqcache::btree {
namespace {

using Kind = KeyOrder::Kind;

struct Sorting {
    const KeyOrder& order;
    Precision precision;
};

int compare_entries(IndexTuple a, IndexTuple b, const Sorting* how) {
    const KeyOrder& order = how->order;
    if (order.lead_is_integer() || !same_image(a, b)) {
        const int result = order.compare(a, b, order.columns(), how->precision);
        if (result != 0) return result;
    }
    return tid_number(&a->t_tid) < tid_number(&b->t_tid) ? -1 : 1;
}

// The server's quicksort, which takes one pass over input that is already in order.
#define ST_SORT quicksort
#define ST_ELEMENT_TYPE IndexTuple
#define ST_COMPARE_ARG_TYPE const Sorting
#define ST_COMPARE(a, b, order) (*(a) == *(b) ? 0 : compare_entries(*(a), *(b), order))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

Bytes bytes_at(Kind kind, const char* lead) {
    if (kind == Kind::Uuid) return {lead, 16};
    if (VARATT_IS_COMPRESSED(lead)) return {lead, 0};
    return bytes_of(lead);
}

// How many leading bytes of the first column are the same in all entries.
Size common_prefix(Kind kind, const IndexTuple* entries, int count) {
    std::optional<Bytes> common;
    for (int i = 0; i < count && (!common || common->size > 0); i++) {
        CHECK_FOR_INTERRUPTS();
        const char* lead = KeyOrder::lead_of(entries[i]);
        if (lead == nullptr) continue;
        const Bytes bytes = bytes_at(kind, lead);
        if (!common) common = bytes;
        common->size = common_length(*common, bytes);
    }
    return common ? common->size : 0;
}

// An integer with its sign bit flipped, so that it sorts as unsigned, or else the eight bytes or
// letters that follow the common prefix, with the first one highest.
uint64 number_of(const KeyOrder& order, IndexTuple entry, Size prefix) {
    if (order.lead_is_integer()) return order.rank_of(entry) ^ PG_INT64_MIN;
    const Bytes whole = bytes_at(order.lead_kind(), KeyOrder::lead_of(entry));
    uint64 number = 0;
    if (const CollationGuesser* guesser = order.lead_guesser()) {
        number = guesser->number_of(whole, prefix);
    } else {
        memcpy(&number, whole.data + prefix, std::min(sizeof(number), whole.size - prefix));
        number = pg_ntoh64(number);
    }
    return order.lead_descends() ? ~number : number;
}

constexpr int kDigitBits = 10;
constexpr int kPositionBits = 24;
constexpr int kRankBits = 64 - kPositionBits;
static_assert(kMostSortedEntries <= 1 << kPositionBits);

int bit_width(uint64 value) { return value == 0 ? 0 : pg_leftmost_one_pos64(value) + 1; }

// Fills items with a rank above each entry's position, and returns how many bits the ranks have. A
// rank is the entry's number less the lowest one, without as many low bits as do not fit. NULLs get
// the rank of the lowest or highest value.
int rank_entries(const KeyOrder& order, const IndexTuple* entries, int count, uint64* items) {
    const Size prefix =
        order.lead_is_integer() ? 0 : common_prefix(order.lead_kind(), entries, count);
    uint64 lowest = PG_UINT64_MAX;
    uint64 highest = 0;
    for (int i = 0; i < count; i++) {
        CHECK_FOR_INTERRUPTS();
        const char* lead = KeyOrder::lead_of(entries[i]);
        if (lead == nullptr) {
            items[i] = order.lead_nulls_first() ? 0 : PG_UINT64_MAX;
            continue;
        }
        items[i] = number_of(order, entries[i], prefix);
        lowest = std::min(lowest, items[i]);
        highest = std::max(highest, items[i]);
    }
    lowest = std::min(lowest, highest);
    const int bits = bit_width(highest - lowest);
    const int dropped = std::max(0, bits - kRankBits);
    for (int i = 0; i < count; i++) {
        items[i] = (std::clamp(items[i], lowest, highest) - lowest) >> dropped << kPositionBits | i;
    }
    return bits - dropped;
}

// Sorts by rank, keeping equal ranks in order. The result ends up in `items`.
void radix_sort(uint64*& items, uint64*& spare, int count, int bits) {
    for (int shift = kPositionBits; shift < kPositionBits + bits; shift += kDigitBits) {
        CHECK_FOR_INTERRUPTS();
        std::array<int, 1 << kDigitBits> next{};
        const auto digit = [&](uint64 item) { return (item >> shift) % next.size(); };
        for (int i = 0; i < count; i++) next[digit(items[i])]++;
        int start = 0;
        for (int& slot : next) start += std::exchange(slot, start);
        for (int i = 0; i < count; i++) spare[next[digit(items[i])]++] = items[i];
        std::swap(items, spare);
    }
}

void sort_by_rank(const Sorting& how, IndexTuple* entries, int count) {
    auto* memory = pg::make_array<uint64>(Size{2} * count);
    uint64* items = memory;
    uint64* spare = memory + count;
    radix_sort(items, spare, count, rank_entries(how.order, entries, count, items));

    auto* unsorted = reinterpret_cast<IndexTuple*>(spare);
    std::copy_n(entries, count, unsorted);
    for (int i = 0; i < count; i++) {
        CHECK_FOR_INTERRUPTS();
        entries[i] = unsorted[items[i] % (1 << kPositionBits)];
    }
    for (int from = 0, to = 1; from < count; from = to++) {
        CHECK_FOR_INTERRUPTS();
        while (to < count && items[to] >> kPositionBits == items[from] >> kPositionBits) to++;
        if (to - from > 1) quicksort(entries + from, to - from, &how);
    }
    pfree(memory);
}

// An estimate: each value's hash sets one bit in a table of eight bits for each entry, where few
// distinct values collide.
bool are_mostly_distinct(TupleDesc layout, int column, const IndexTuple* entries, int count) {
    const auto* type = TupleDescAttr(layout, column);
    auto* seen = static_cast<uint8*>(palloc0(count));
    int distinct = 0;
    for (int i = 0; i < count; i++) {
        CHECK_FOR_INTERRUPTS();
        bool is_null = false;
        const Datum value = index_getattr(entries[i], column + 1, layout, &is_null);
        if (is_null) continue;
        const uint32 hash = datum_image_hash(value, type->attbyval, type->attlen);
        uint8& bits = seen[hash / BITS_PER_BYTE % count];
        const uint8 bit = 1U << hash % BITS_PER_BYTE;
        distinct += (bits & bit) == 0 ? 1 : 0;
        bits |= bit;
    }
    pfree(seen);
    return distinct > count / 2;
}

}  // namespace

bool are_sorted(const KeyOrder& order, const IndexTuple* entries, int count) {
    const Sorting exactly{order, Precision::Exact};
    return std::is_sorted(entries, entries + count, [&](IndexTuple a, IndexTuple b) {
        CHECK_FOR_INTERRUPTS();
        return compare_entries(a, b, &exactly) < 0;
    });
}

bool are_often_compressed(Relation index, const IndexTuple* entries, int count) {
    constexpr int kSamples = 32;
    TupleDesc layout = RelationGetDescr(index);
    int compressed = 0;
    for (int i = 0; i < count; i += count / kSamples + 1) {
        if (!IndexTupleHasVarwidths(entries[i])) continue;
        for (int column = 0; column < IndexRelationGetNumberOfKeyAttributes(index); column++) {
            if (TupleDescAttr(layout, column)->attlen != -1) continue;
            bool is_null = false;
            const Datum value = index_getattr(entries[i], column + 1, layout, &is_null);
            compressed += !is_null && VARATT_IS_COMPRESSED(DatumGetPointer(value)) ? 1 : 0;
        }
    }
    return compressed > std::min(count, kSamples) / 4;
}

bool is_slow_to_sort(Relation index, const KeyOrder& order, const IndexTuple* entries, int count) {
    // The radix sort alone puts uuids in order.
    const int first = order.lead_kind() == Kind::Uuid ? 1 : 0;
    for (int column = first; column < order.columns(); column++) {
        if (!order.is_integer(column) &&
            are_mostly_distinct(RelationGetDescr(index), column, entries, count)) {
            return true;
        }
    }
    return false;
}

void sort_entries(const KeyOrder& order, IndexTuple* entries, int count) {
    constexpr int kFewestForRadix = 64;
    Assert(count <= kMostSortedEntries);
    if (count >= kFewestForRadix && order.lead_kind() != Kind::Other) {
        const bool guesses = order.can_guess();
        sort_by_rank({order, guesses ? Precision::Rough : Precision::Exact}, entries, count);
        if (order.lead_kind() <= Kind::Uuid && !guesses) return;
    }
    const Sorting exactly{order, Precision::Exact};
    quicksort(entries, count, &exactly);
}

}  // namespace seqcache::btree
