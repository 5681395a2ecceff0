#include "sequence/pins.h"

#include "pg/buffers.h"
#include "pg/transaction.h"

namespace seqcache::sequence {
namespace {

// The pins belong to the top transaction. All are released before a file can be removed: at its
// end, and when a subtransaction is rolled back. That starts a new round, which unmarks all entries
// at once. A page stays pinned from its second use in a round.
//
// The pins may be held while the session waits for a lock, because nothing waits for the other pins
// of a sequence's page to go: it is never vacuumed or pruned.
std::array<Buffer, 64> kept_pins;
int kept_count = 0;
uint64 current_round = 1;

void release_all() {
    current_round++;
    pg::for_top_transaction([] {
        while (kept_count > 0) ReleaseBuffer(kept_pins[--kept_count]);
    });
}

bool is_kept(const Entry* entry) { return entry->last_round == current_round && entry->is_pinned; }

// All sessions together must leave most buffers free.
bool may_keep_another() {
    return kept_count < static_cast<int>(kept_pins.size()) &&
           kept_count < NBuffers / 4 / MaxBackends;
}

}  // namespace

Buffer pin_page(Entry* entry) {
    if (!is_kept(entry) && !pg::pin_if_holds(entry->buffer, entry->file, 0)) {
        Relation rel = relation_open(entry->sequence, NoLock);
        entry->buffer = ReadBuffer(rel, 0);
        relation_close(rel, NoLock);
    }
    return entry->buffer;
}

void unpin_page(Entry* entry) {
    if (is_kept(entry)) return;
    entry->is_pinned = false;
    const bool used_before = std::exchange(entry->last_round, current_round) == current_round;
    if (used_before && may_keep_another()) {
        pg::for_top_transaction([entry] { IncrBufferRefCount(entry->buffer); });
        kept_pins[kept_count++] = entry->buffer;
        entry->is_pinned = true;
    }
    ReleaseBuffer(entry->buffer);
}

void install_pins() {
    RegisterXactCallback([](XactEvent, void*) { release_all(); }, nullptr);
    RegisterSubXactCallback(
        [](SubXactEvent event, SubTransactionId, SubTransactionId, void*) {
            if (event == SUBXACT_EVENT_ABORT_SUB) release_all();
        },
        nullptr);
}

}  // namespace seqcache::sequence
