#include "fkey/locked_parents.h"

#include "pg/catalog.h"
#include "pg/compat.h"
#include "pg/memory.h"
#include "pg/own_locks.h"

namespace seqcache::fkey {
namespace {

struct Entry {
    Oid constraint;
    KeySet keys;
};

// Sorted by constraint. It lives in `memory`, which goes with the transaction.
pg::Vector<Entry>* entries = nullptr;
MemoryContext memory = nullptr;
LocalTransactionId transaction = InvalidLocalTransactionId;
uint64 epoch = 0;

void forget_all() { epoch = 0; }

void start_over() {
    epoch = 0;
    if (transaction == pg::local_transaction()) {
        MemoryContextReset(memory);
    } else {
        memory = AllocSetContextCreate(TopTransactionContext, "seqcache locked parents",
                                       ALLOCSET_SMALL_SIZES);
        transaction = pg::local_transaction();
    }
    entries = pg::make_in<pg::Vector<Entry>>(memory, memory);
    epoch = pg::catalog_epoch;
}

}  // namespace

KeySet& locked_parents(const ChildKey& key) {
    if (transaction != pg::local_transaction() || epoch != pg::catalog_epoch) start_over();
    const auto place = [&key] {
        return std::partition_point(entries->begin(), entries->end(), [&key](const Entry& entry) {
            return entry.constraint < key.constraint;
        });
    };
    Entry* found = place();
    if (found != entries->end() && found->constraint == key.constraint) return found->keys;

    // Constraints that are no longer in use must not keep all of work_mem from a new one.
    if (MemoryContextMemAllocated(memory, false) > pg::work_mem_bytes() / 2) start_over();
    entries->make_room_for(entries->size() + 1);
    found = place();
    entries->push_back({key.constraint, KeySet(key, memory)});
    std::rotate(found, entries->end() - 1, entries->end());
    return found->keys;
}

void forget_parents_if_writable(const ChildKey& key) {
    KeySet& keys = locked_parents(key);
    if (!keys.is_empty() &&
        (key.has_partitioned_parent || pg::holds_lock(key.parent, RowExclusiveLock))) {
        keys.clear();
    }
}

void install_locked_parents() {
    RegisterSubXactCallback(
        [](SubXactEvent event, SubTransactionId, SubTransactionId, void*) {
            if (event == SUBXACT_EVENT_ABORT_SUB) forget_all();
        },
        nullptr);
}

}  // namespace seqcache::fkey
