#include "sequence/cache.h"

#include "pg/memory.h"
#include "pg/transaction.h"

namespace seqcache::sequence {
namespace {

#define SH_PREFIX entries
#define SH_ELEMENT_TYPE Entry
#define SH_KEY_TYPE Oid
#define SH_KEY sequence
#define SH_HASH_KEY(table, key) murmurhash32(key)
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

// The cache lives in the memory context of the server's own states, which its entries point to.
// Leans on ResetSequenceCaches, which so frees both together.
MemoryContext owner = nullptr;
entries_hash* cache = nullptr;

void create_cache() {
    auto* callback = pg::make_in<MemoryContextCallback>(owner);
    callback->func = [](void*) {
        owner = nullptr;
        cache = nullptr;
    };
    MemoryContextRegisterResetCallback(owner, callback);
    cache = entries_create(owner, 16, nullptr);
}

// Mirrors lock_and_open_sequence. The lock belongs to the top transaction, so that it outlives any
// savepoint.
void lock_for_transaction(pg::SequenceState* state) {
    pg::for_top_transaction([state] { LockRelationOid(state->sequence, RowExclusiveLock); });
    state->locked_in = pg::local_transaction();
}

}  // namespace

Entry* lock_entry(Oid sequence) {
    Entry* entry = cache != nullptr ? entries_lookup(cache, sequence) : nullptr;
    if (entry == nullptr) return nullptr;
    if (unlikely(entry->state->locked_in != pg::local_transaction())) {
        lock_for_transaction(entry->state);
    }
    return entry->epoch == pg::catalog_epoch ? entry : nullptr;
}

bool has_right(Entry* entry, AclMode rights) {
    constexpr AclMode kAll = ACL_USAGE | ACL_UPDATE | ACL_SELECT;
    static_assert(kAll <= UINT16_MAX);
    const Oid user = GetUserId();
    if (unlikely(entry->user != user)) {
        entry->rights = pg_class_aclmask(entry->sequence, user, kAll, ACLMASK_ALL);
        entry->user = user;
    }
    return (entry->rights & rights) != 0;
}

void remember(Oid sequence, int64 value) {
    Entry fresh{};
    fresh.sequence = sequence;
    fresh.epoch = pg::catalog_epoch;

    HeapTuple tuple = pg::catalog_entry(SEQRELID, sequence);
    const FormData_pg_sequence options = *pg::row_of<Form_pg_sequence>(tuple);
    ReleaseSysCache(tuple);
    fresh.increment = options.seqincrement;
    fresh.limit = fresh.increment > 0 ? options.seqmax : options.seqmin;

    Relation rel = relation_open(sequence, NoLock);
    fresh.file = pg::file_of(rel);
    fresh.logged = RelationIsPermanent(rel);
    // A new file under wal_level = minimal starts to need WAL at commit, with no invalidation.
    fresh.drawable = options.seqcache == 1 && !RelationUsesLocalBuffers(rel) &&
                     fresh.logged == RelationNeedsWAL(rel);
    MemoryContext context = owner;
    fresh.state = pg::find_sequence_state(rel, value, fresh.increment, &context);
    relation_close(rel, NoLock);
    if (fresh.state == nullptr) return;

    if (cache == nullptr) {
        owner = context;
        create_cache();
    }
    // In a fuller table, lookups often mispredict how many entries they must pass.
    if (cache->members * uint64{4} > cache->size) entries_grow(cache, cache->size * 2);
    bool found = false;
    Entry* entry = entries_insert(cache, sequence, &found);
    fresh.status = entry->status;
    *entry = fresh;
}

}  // namespace seqcache::sequence
