#include "btree/arrival.h"

#include "pg/memory.h"

namespace seqcache::btree {
namespace {

// The arrivals from first to last, inclusive.
struct Span {
    uint32 first;
    uint32 last;
};

Span span_of(const IndexTuple* entries, int count) {
    Span span{PG_UINT32_MAX, 0};
    for (int i = 0; i < count; i++) {
        CHECK_FOR_INTERRUPTS();
        span = {std::min(span.first, arrival_of(entries[i])),
                std::max(span.last, arrival_of(entries[i]))};
    }
    return span;
}

// A stable partition without branches, which random arrivals would mispredict.
int bring_forward(IndexTuple* entries, int count, uint32 before, IndexTuple* spare) {
    int earlier = 0;
    for (int i = 0; i < count; i++) {
        CHECK_FOR_INTERRUPTS();
        IndexTuple entry = entries[i];
        spare[i - earlier] = entries[earlier] = entry;
        earlier += arrival_of(entry) < before ? 1 : 0;
    }
    std::copy_n(spare, count - earlier, entries + earlier);
    return earlier;
}

// The arrival of the first entry that finds no room. Each round sums the entries' space by slices
// of the span, and narrows the span to the slice in which the room runs out.
uint32 first_without_room(const IndexTuple* entries, int count, Size room) {
    constexpr int kSliceBits = 6;
    Span span = span_of(entries, count);
    while (span.first < span.last) {
        const uint32 length = span.last - span.first;
        const int shift = std::max(0, pg_leftmost_one_pos32(length) + 1 - kSliceBits);
        std::array<uint32, 1 << kSliceBits> space{};
        for (int i = 0; i < count; i++) {
            const uint32 since = arrival_of(entries[i]) - span.first;
            if (since <= length) space[since >> shift] += space_for(entries[i]);
        }
        uint32 slice = 0;
        while (space[slice] <= room) room -= space[slice++];
        span.first += slice << shift;
        span.last = std::min(span.last, span.first + (1U << shift) - 1);
    }
    return span.first;
}

}  // namespace

bool arrived_in_order(const IndexTuple* entries, int count) {
    return std::is_sorted(entries, entries + count, [](IndexTuple a, IndexTuple b) {
        CHECK_FOR_INTERRUPTS();
        return arrival_of(a) < arrival_of(b);
    });
}

int bring_earlier_half_forward(IndexTuple* entries, int count) {
    Assert(count > 1);
    const Span span = span_of(entries, count);
    auto* spare = pg::make_array<IndexTuple>(count);
    const int earlier = bring_forward(entries, count, (span.first + span.last) / 2 + 1, spare);
    pfree(spare);
    return earlier;
}

int bring_fitting_forward(IndexTuple* entries, int count, Size room) {
    Assert(count <= kMostToChooseFrom);
    const uint32 overflow = first_without_room(entries, count, room);
    std::array<IndexTuple, kMostToChooseFrom> spare;
    const int fitting = bring_forward(entries, count, overflow, spare.data());
    IndexTuple* next = std::find_if(entries + fitting, entries + count, [=](IndexTuple entry) {
        return arrival_of(entry) == overflow;
    });
    std::rotate(entries + fitting, next, next + 1);
    return fitting;
}

}  // namespace seqcache::btree
