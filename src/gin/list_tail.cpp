#include "gin/list_tail.h"

#include "counters/counters.h"
#include "gin/cleanup.h"
#include "pg/gin_list.h"

namespace seqcache::gin {
namespace {

constexpr int kPageRoom = GinListPageSize;

// Mirrors makeSublist.
int pages_for(const IndexTuple* tuples, int count) {
    int pages = 1;
    Size used = 0;
    for (int i = 0; i < count; i++) {
        const Size size = IndexTupleSize(tuples[i]) + sizeof(ItemIdData);
        if (used + size > kPageRoom) {
            pages++;
            used = 0;
        }
        used += size;
    }
    return pages;
}

}  // namespace

Size ListTail::add(Keys& keys, const pg::Vector<Key>& row_keys, ItemPointerData row) {
    for (const Key& key : row_keys) keys.form_list_tuple(key, row, tuples_);
    const int earlier = ends_.empty() ? 0 : ends_.end()[-1].tuples;
    ends_.push_back({ends_.size() + 1, earlier + row_keys.size(), tuples_.size()});
    while (!ends_.empty() && ends_.end()[-1].size_on_page() > kPageRoom) write_page(keys);
    if (ends_.empty()) flush(keys);  // frees what a large row took

    // Each array may have twice the room that it needs.
    const Size bytes = 2 * (tuples_.size() + ends_.size() * sizeof(Extent));
    const Size before = std::exchange(most_bytes_, std::max(most_bytes_, bytes));
    return most_bytes_ - before;
}

void ListTail::flush(Keys& keys) {
    while (!ends_.empty()) write_page(keys);
    tuples_.release();
    ends_.release();
    most_bytes_ = 0;
}

ListTail::Extent ListTail::rows_that_fit(int room) const {
    const Extent* end = std::partition_point(
        ends_.begin(), ends_.end(), [room](Extent rows) { return rows.size_on_page() <= room; });
    return end > ends_.begin() ? end[-1] : Extent{};
}

// Mirrors the choice of a page in ginHeapTupleFastInsert.
void ListTail::write_page(Keys& keys) {
    const GinMetaPageData list = pg::read_gin_list(keys.index());
    Extent extent = rows_that_fit(static_cast<int>(list.tailFreeSize));
    const bool fits_tail = extent.rows > 0;
    if (!fits_tail) extent = rows_that_fit(kPageRoom);
    if (extent.rows == 0) extent = ends_[0];

    auto* tuples = pg::make_array<IndexTuple>(extent.tuples);
    for (int i = 0, at = 0; i < extent.tuples; i++) {
        tuples[i] = reinterpret_cast<IndexTuple>(&tuples_[at]);
        at += static_cast<int>(IndexTupleSize(tuples[i]));
    }
    const int new_pages = fits_tail ? 0 : extent.rows > 1 ? 1 : pages_for(tuples, extent.tuples);
    if (pg::is_gin_list_too_long(keys.index(), Size{list.nPendingPages} + new_pages) &&
        clean_up(keys, tuples, ends_[0].tuples)) {
        extent = ends_[0];
        clean_ups_++;
    } else {
        const auto length = static_cast<uint32>(extent.tuples);
        GinTupleCollector collector{tuples, length, length, static_cast<uint32>(extent.bytes)};
        ginHeapTupleFastInsert(keys.state(), &collector);
        count(Counter::GinEntries, length);
    }
    pfree(tuples);
    drop(extent);
}

void ListTail::drop(Extent written) {
    std::copy(tuples_.begin() + written.bytes, tuples_.end(), tuples_.begin());
    tuples_.resize(tuples_.size() - written.bytes);
    std::transform(ends_.begin() + written.rows, ends_.end(), ends_.begin(), [written](Extent end) {
        return Extent{end.rows - written.rows, end.tuples - written.tuples,
                      end.bytes - written.bytes};
    });
    ends_.resize(ends_.size() - written.rows);
}

}  // namespace seqcache::gin
