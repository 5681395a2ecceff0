// A draw of n values locks the sequence's page once, and leaves it as n stock calls in a row would.
// The page is the only shared state, and its exclusive lock the only one that is needed beyond the
// sequence's RowExclusiveLock. So stock nextval, setval, dumps and standbys need to know nothing.
//
// No value is handed out before a WAL record covers it, by stock's rule: a record claims up to 32
// values ahead, and a checkpoint voids that claim. After a crash the sequence therefore resumes
// beyond every value that a committed transaction could have seen. After an error the values are
// lost, like stock's.
//
// Every case that could end in an error is stock's: a missing right, a read-only transaction, a
// parallel operation, a limit within reach. So is a session's first call after any catalog change,
// and a sequence that is temporary or has CACHE above 1.
#include "sequence/draw.h"

#include "counters/counters.h"
#include "sequence/cache.h"
#include "sequence/page.h"
#include "sequence/pins.h"
#include "settings/settings.h"

namespace seqcache::sequence {
namespace {

bool has_room(const Entry* entry, int64 from, int64 steps) {
    int64 to = 0;
    if (pg_mul_s64_overflow(steps, entry->increment, &to) || pg_add_s64_overflow(from, to, &to)) {
        return false;
    }
    return entry->increment > 0 ? to <= entry->limit : to >= entry->limit;
}

// Advances the page and returns its new last value. Leaves to stock a sequence that was not called
// yet, and one that is near its limit. Mirrors nextval_internal.
std::optional<int64> advance(const Entry* entry, Buffer buffer, int64 steps) {
    LockedPage page(buffer);
    const int64 from = page.state().last_value;
    if (!page.state().is_called || !has_room(entry, from, steps + pg::kSequenceLogAhead)) {
        page.unlock();
        return std::nullopt;
    }
    const int64 last = from + steps * entry->increment;

    // This leaves as many values covered as the same number of stock calls would. A stock call that
    // finds none covered logs its own and 32 more, so from there the count runs from 32 down to 0
    // in cycles of 33 calls. An unlogged sequence's page has no LSN, so each call looks like the
    // first after a checkpoint.
    int64 covered = page.values_covered() - steps;
    const bool beyond_log = covered < 0;
    if (!entry->logged) covered = pg::kSequenceLogAhead;
    if (covered < 0) covered = pg::kSequenceLogAhead - (-covered - 1) % (pg::kSequenceLogAhead + 1);

    // A record takes a transaction id and a flush at commit, so write one only if stock would.
    if (entry->logged && beyond_log) {
        page.store_and_log(entry->file, last, covered, last + covered * entry->increment);
    } else {
        page.store(last, covered);
    }
    page.unlock();
    return last;
}

bool may_draw(Entry* entry, bool check_rights) {
    return entry->drawable && entry->state->value == entry->state->cached_up_to && !XactReadOnly &&
           !IsInParallelMode() && (!check_rights || has_right(entry, ACL_USAGE | ACL_UPDATE));
}

}  // namespace

Range draw(Oid sequence, int64 wanted, bool check_rights) {
    Assert(wanted > 0);
    const bool cached = is_on(settings.sequence_cache);
    Entry* entry = cached ? lock_entry(sequence) : nullptr;
    if (entry != nullptr && may_draw(entry, check_rights)) {
        const std::optional<int64> last = advance(entry, pin_page(entry), wanted);
        unpin_page(entry);
        if (last) {
            pg::set_latest_value(entry->state, *last, entry->increment);
            count(Counter::SequenceValues, wanted);
            return {*last - (wanted - 1) * entry->increment, entry->increment, wanted};
        }
    }
    const int64 value = nextval_internal(sequence, check_rights);
    if (cached && entry == nullptr) remember(sequence, value);
    return {value, 0, 1};
}

// Mirrors currval_oid.
int64 current_value(Oid sequence) {
    const bool cached = is_on(settings.sequence_cache);
    Entry* entry = cached ? lock_entry(sequence) : nullptr;
    if (entry != nullptr && has_right(entry, ACL_USAGE | ACL_SELECT)) {
        Assert(entry->state->has_value);
        count(Counter::CurrvalHits);
        return entry->state->value;
    }
    const int64 value = DatumGetInt64(DirectFunctionCall1(currval_oid, ObjectIdGetDatum(sequence)));
    if (cached && entry == nullptr) remember(sequence, value);
    return value;
}

}  // namespace seqcache::sequence
