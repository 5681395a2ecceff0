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

// A summary of some groups.
struct Span {
    int first_turn = PG_INT32_MAX;
    int last_turn = 0;
    int longest_group = 0;
    Size growth = 0;  // roughly the most that they can add to a leaf
};

Span span_of(GroupRange groups) {
    constexpr Size kRowInList = 2;
    constexpr Size kBareTuple = 24;
    Span span;
    std::for_each(groups.begin, groups.end, [&span](const Group* group) {
        CHECK_FOR_INTERRUPTS();
        for (int i = 0; i < group->count; i++) {
            span.first_turn = std::min(span.first_turn, group->turns[i]);
            span.last_turn = std::max(span.last_turn, group->turns[i]);
        }
        span.longest_group = std::max(span.longest_group, group->count);
        span.growth += kBareTuple + group->key.stored_size() + group->count * kRowInList;
    });
    return span;
}

// Takes the rows up to a turn out of a group, and returns them. Both parts stay sorted.
Group take_until(int turn, Group& group, ItemPointerData* spare_rows, int* spare_turns) {
    Group taken{group.key, group.rows, group.turns, 0};
    int left = 0;
    for (int i = 0; i < group.count; i++) {
        if (group.turns[i] <= turn) {
            taken.rows[taken.count] = group.rows[i];
            taken.turns[taken.count++] = group.turns[i];
        } else {
            spare_rows[left] = group.rows[i];
            spare_turns[left++] = group.turns[i];
        }
    }
    group = {group.key, group.rows + taken.count, group.turns + taken.count, left};
    std::copy_n(spare_rows, left, group.rows);
    std::copy_n(spare_turns, left, group.turns);
    return taken;
}

// It resets the current memory context for each leaf.
class Tree {
  public:
    Tree(Keys& keys, MemoryContext lasting) : keys_(keys), lasting_(lasting) {}

    void add(GroupRange groups, StockOrder order) {
        while (groups.begin < groups.end) {
            CHECK_FOR_INTERRUPTS();
            MemoryContextReset(CurrentMemoryContext);
            groups.begin = add_to_one_leaf(groups, order);
        }
    }

  private:
    // Returns the first group that is left.
    Group** add_to_one_leaf(GroupRange groups, StockOrder order) {
        Leaf leaf(keys_, (*groups.begin)->key);
        Group** next = groups.begin;
        Leaf::Verdict verdict = Leaf::Verdict::Planned;
        while (next < groups.end && (verdict = leaf.plan(**next)) == Leaf::Verdict::Planned) next++;

        if (verdict == Leaf::Verdict::ForServer && order == StockOrder::Arrival) {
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

    // Stock splits a leaf while its keys are still gaining rows, which then fill the halves. Whole
    // groups in sorted order would leave them half empty. So a leaf fills with the entries that
    // arrived first. Each call halves the span of turns, which bounds the recursion.
    void add_earlier_half_first(GroupRange groups) {
        constexpr Size kNegligibleGrowth = BLCKSZ / 16;
        const Span span = span_of(groups);
        if (span.first_turn == span.last_turn || span.growth <= kNegligibleGrowth) {
            add(groups, StockOrder::Sorted);
            return;
        }
        const int middle = span.first_turn + (span.last_turn - span.first_turn) / 2;
        auto* spare_rows = pg::make_array<ItemPointerData>(span.longest_group);
        auto* spare_turns = pg::make_array<int>(span.longest_group);
        const Size count = groups.end - groups.begin;
        auto* parts = pg::make_array<Group>(count, lasting_);
        auto** earlier = pg::make_array<Group*>(count, lasting_);
        int taken = 0;
        Group** later_end = groups.begin;
        std::for_each(groups.begin, groups.end, [&](Group* group) {
            CHECK_FOR_INTERRUPTS();
            parts[taken] = take_until(middle, *group, spare_rows, spare_turns);
            earlier[taken] = &parts[taken];
            if (parts[taken].count > 0) taken++;
            if (group->count > 0) *later_end++ = group;
        });
        add({earlier, earlier + taken}, StockOrder::Arrival);
        pfree(earlier);
        pfree(parts);
        add({groups.begin, later_end}, StockOrder::Arrival);
    }

    Keys& keys_;
    MemoryContext lasting_;
};

}  // namespace

void add_to_tree(Keys& keys, Groups& groups, StockOrder order) {
    MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "seqcache GIN leaf",
                                                  32 * 1024, 32 * 1024, ALLOCSET_DEFAULT_MAXSIZE);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    Tree(keys, caller).add(groups.sort(keys, order), order);
    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
    count(Counter::GinEntries, groups.entry_count());
}

}  // namespace seqcache::gin
