#include "counters/counters.h"

namespace seqcache::counters {

#define SEQCACHE_COUNTER_LABEL(id, name, description) {name, description},
#define SEQCACHE_DECLINE_LABEL(id, name, description) {"declined_" name, description},
const std::array<Label, kCount> labels = {
    {SEQCACHE_COUNTERS(SEQCACHE_COUNTER_LABEL) SEQCACHE_DECLINES(SEQCACHE_DECLINE_LABEL)}};

std::array<uint64, kCount> session;

namespace {

// Sessions add to one of several sets of totals, so that they seldom share a cache line.
struct alignas(PG_CACHE_LINE_SIZE) Stripe {
    std::array<pg_atomic_uint64, kCount> totals;
};
using Shared = std::array<Stripe, 32>;

Shared* shared = nullptr;
std::array<uint64, kCount> published;
shmem_request_hook_type next_request_hook = nullptr;
shmem_startup_hook_type next_startup_hook = nullptr;

void request_memory() {
    if (next_request_hook != nullptr) next_request_hook();
    RequestAddinShmemSpace(sizeof(Shared));
}

void attach_memory() {
    if (next_startup_hook != nullptr) next_startup_hook();
    LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
    bool found = false;
    shared = static_cast<Shared*>(ShmemInitStruct("seqcache counters", sizeof(Shared), &found));
    if (!found) {
        for (Stripe& stripe : *shared) {
            for (pg_atomic_uint64& total : stripe.totals) pg_atomic_init_u64(&total, 0);
        }
    }
    LWLockRelease(AddinShmemInitLock);
}

void publish(XactEvent /*event*/, void* /*argument*/) {
    if (shared == nullptr || session == published) return;
    Stripe& stripe = (*shared)[MyProcPid % shared->size()];
    for (int i = 0; i < kCount; i++) {
        const auto news = static_cast<int64>(session[i] - published[i]);
        if (news != 0) pg_atomic_fetch_add_u64(&stripe.totals[i], news);
    }
    published = session;
}

}  // namespace

uint64 total(int counter) {
    uint64 sum = session[counter] - published[counter];
    if (shared != nullptr) {
        for (Stripe& stripe : *shared) sum += pg_atomic_read_u64(&stripe.totals[counter]);
    }
    return sum;
}

bool are_shared() { return shared != nullptr; }

void reset() {
    session = published = {};
    if (shared == nullptr) return;
    for (Stripe& stripe : *shared) {
        for (pg_atomic_uint64& total : stripe.totals) pg_atomic_write_u64(&total, 0);
    }
}

void install() {
    if (!process_shared_preload_libraries_in_progress) return;
    next_request_hook = shmem_request_hook;
    shmem_request_hook = request_memory;
    next_startup_hook = shmem_startup_hook;
    shmem_startup_hook = attach_memory;
    RegisterXactCallback(publish, nullptr);
}

}  // namespace seqcache::counters
