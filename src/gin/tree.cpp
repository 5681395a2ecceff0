// For each key, stock descends the tree, unpacks the key's list of rows, packs it again with the
// new ones, and logs the tuple. Here one descent serves all the keys that belong on a leaf, new
// rows are appended to a list as it is, and a leaf with many changes is logged as one image.
//
// Why that is safe:
// - The leaf is found and locked by the server's descent, which finishes any incomplete split.
// - The tree never loses a key, so a leaf's last key is its upper bound. The first key of a sorted
//   range belongs on the leaf, and so does each later one up to that bound.
// - Only changes that fit are made, and they are worked out before the page is touched. They give
//   the tuples that the server would write, and are logged with its record or a page image.
// - All else is the server's, with the leaf unlocked: splits, making a posting tree, and adding to
//   one. A posting tree's root never moves, so the server too lets go of the leaf first.
// - No predicate lock is checked: the caller is not SERIALIZABLE. Only splits copy such locks.
#include "gin/tree.h"

#include "counters/counters.h"
#include "gin/leaf.h"

namespace seqcache::gin {
namespace {

class Tree {
  public:
    Tree(Keys& keys, StockOrder order) : keys_(keys), order_(order) {}

    void add(GroupRange groups) {
        while (groups.begin < groups.end) {
            CHECK_FOR_INTERRUPTS();
            MemoryContextReset(CurrentMemoryContext);
            groups.begin = add_to_one_leaf(groups);
        }
    }

  private:
    // Returns the first group that is left.
    Group** add_to_one_leaf(GroupRange groups) {
        Leaf leaf(keys_, (*groups.begin)->key);
        Group** next = groups.begin;
        Leaf::Verdict verdict = Leaf::Verdict::Planned;
        while (next < groups.end && (verdict = leaf.plan(**next)) == Leaf::Verdict::Planned) next++;

        if (verdict == Leaf::Verdict::ForServer && order_ == StockOrder::Arrival) {
            Group** end = std::partition_point(
                next + 1, groups.end, [&](const Group* group) { return leaf.covers(group->key); });
            if (end - groups.begin > 1) {
                leaf.unlock();
                add_earlier_half_first({groups.begin, end});
                return end;
            }
        }
        leaf.write();
        leaf.unlock();
        leaf.add_to_posting_trees();
        if (next == groups.end || (verdict == Leaf::Verdict::Beyond && next > groups.begin))
            return next;
        const Group& group = **next;
        ginEntryInsert(keys_.state(), group.key.column, group.key.value, group.key.category,
                       group.rows, group.count, nullptr);
        return next + 1;
    }

    // Sorted keys would leave each leaf that they split half empty. So a leaf fills with the keys
    // that arrived first. Each call halves the span of arrivals, which bounds the recursion.
    void add_earlier_half_first(GroupRange groups) {
        const auto [first, last] = std::minmax_element(
            groups.begin, groups.end,
            [](const Group* a, const Group* b) { return a->arrival < b->arrival; });
        const int middle = (*first)->arrival + ((*last)->arrival - (*first)->arrival) / 2;
        auto* later = pg::make_array<Group*>(groups.end - groups.begin);
        Group** earlier_end = groups.begin;
        Group** later_end = later;
        std::for_each(groups.begin, groups.end, [&](Group* group) {
            *(group->arrival <= middle ? earlier_end++ : later_end++) = group;
        });
        std::copy(later, later_end, earlier_end);
        add({groups.begin, earlier_end});
        add({earlier_end, groups.end});
    }

    Keys& keys_;
    StockOrder order_;
};

}  // namespace

void add_to_tree(Keys& keys, Groups& groups, StockOrder order) {
    MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "seqcache GIN leaf",
                                                  32 * 1024, 32 * 1024, ALLOCSET_DEFAULT_MAXSIZE);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    Tree(keys, order).add(groups.sort(keys));
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
    count(Counter::GinEntries, groups.entry_count());
}

}  // namespace seqcache::gin
