// Stock fills the rightmost leaf, and then splits it near its fill factor. With a sorted run in
// hand, the point of that split and of the next can be foreseen. So a new leaf gets all the entries
// that will stay on it as it is added, and they are logged once, without line pointers. A leaf is
// split only if the run would overflow it, and the last one takes all that is left. When the run is
// in, the leaves therefore hold what stock's would.
//
// No lock is held from one leaf to the next. Each is found and examined afresh.
#include "btree/whole_leaves.h"

#include "btree/last_leaf.h"
#include "btree/leaf.h"
#include "btree/split_rule.h"
#include "counters/counters.h"
#include "pg/btree_splits.h"

namespace seqcache::btree {
namespace {

class Appender {
  public:
    Appender(Index* index, Relation table) : index_(*index), table_(table), rule_(index->rel) {}

    int add(const IndexTuple* entries, int count) {
        // This spares an index of repeated keys a descent before each of its deduplications.
        constexpr int kSample = 16;
        if (rule_.would_merge(entries, std::min(count, kSample))) return 0;
        int done = 0;
        while (goes_on_ && done < count) {
            CHECK_FOR_INTERRUPTS();
            done += step(entries + done, count - done);
        }
        return done;
    }

  private:
    // Enough for two leaves, and the item that overflows the second.
    static constexpr int kMostItems = 2 * MaxIndexTuplesPerPage + 1;

    // Either brings the rightmost leaf up to its split point, or splits it.
    int step(const IndexTuple* entries, int count) {
        goes_on_ = false;
        LastLeaf leaf(index_.rel, table_, entries[0]);
        std::array<IndexTuple, kMostItems> items;
        const std::optional<int> old = leaf.read_items(items.data());
        if (!old) {
            leaf.release();
            return 0;
        }
        const int total = *old + std::min(count, kMostItems - *old);
        std::copy_n(entries, total - *old, items.data() + *old);

        const bool is_foreseen = leaf.block() == foreseen_block_ && *old == foreseen_items_;
        const auto [kept, splits] =
            is_foreseen ? SplitRule::Outcome{*old, true} : rule_.fill(items.data(), total);
        if (splits && kept <= *old) return split(leaf, items.data(), *old, kept, total);
        const BlockNumber block = leaf.block();
        leaf.release();
        return splits ? top_up(block, entries, *old, kept) : 0;
    }

    // A split's record can add only one entry to the left page.
    int top_up(BlockNumber block, const IndexTuple* entries, int old, int kept) {
        Leaf leaf(index_, table_, entries[0]);
        const int added = leaf.add(entries, leaf.count_belonging(entries, kept - old));
        leaf.release();
        if (added == kept - old) foresee_split(block, kept);
        return added;
    }

    int split(LastLeaf& leaf, const IndexTuple* items, int old, int kept, int total) {
        const SplitRule::Outcome next = rule_.fill(items + kept, total - kept);
        // Under a low fill factor, the next split too may fall among the old items.
        const int end = std::max(kept + next.kept, old + 1);
        const std::optional<BlockNumber> block = leaf.split(items, kept, end);
        if (!block) return 0;
        if (next.splits) foresee_split(*block, next.kept);
        count(Counter::IndexWholeLeaves);
        count(Counter::IndexAppends, end - old);
        return end - old;
    }

    void foresee_split(BlockNumber block, int items) {
        goes_on_ = true;
        foreseen_block_ = block;
        foreseen_items_ = items;
    }

    Index& index_;
    Relation table_;
    SplitRule rule_;
    bool goes_on_ = true;
    // The leaf that is to be split next, after this many items. It only saves asking the rule
    // twice.
    BlockNumber foreseen_block_ = InvalidBlockNumber;
    int foreseen_items_ = 0;
};

static_assert(std::is_trivially_destructible_v<Appender> &&
              std::is_trivially_destructible_v<LastLeaf> &&
              std::is_trivially_destructible_v<PrivateLeaf>);

}  // namespace

int add_whole_leaves(Index& index, Relation table, const IndexTuple* entries, int count) {
    return pg::finishes_splits_silently() ? Appender(&index, table).add(entries, count) : 0;
}

}  // namespace seqcache::btree
