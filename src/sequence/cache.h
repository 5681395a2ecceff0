// What stock looks up on every nextval and currval, kept per session.
//
// An entry is made only after a stock call has succeeded, and any catalog change makes it stale, be
// it to the sequence, its rights or a role. Its age is tested after the sequence is locked, and
// taking that lock reads the pending invalidations. Whatever changes the sequence's parameters or
// its file needs a conflicting lock, so those then hold for the rest of the transaction, unless it
// changes them itself.
#pragma once

#include "pg/catalog.h"
#include "pg/sequence_state.h"

namespace seqcache::sequence {

struct Entry {
    Oid sequence;
    char status;    // simplehash's
    bool drawable;  // whether values may be taken straight from the page
    bool logged;
    uint16 rights;  // those of `user`
    Oid user;
    Buffer buffer;
    bool is_pinned;  // see pins.cpp
    uint64 last_round;
    uint64 epoch;
    pg::SequenceState* state;
    int64 increment;
    int64 limit;  // in the direction of the increment
    pg::FileId file;
};

// The up-to-date entry of a sequence, which is then locked to the end of the transaction. Null if
// the caller must make a stock call. The pointer lasts until the next call of remember().
Entry* lock_entry(Oid sequence);

// Whether the current user has any of these rights.
bool has_right(Entry* entry, AclMode rights);

// Makes or renews the entry, right after a stock nextval or currval has returned this value.
void remember(Oid sequence, int64 value);

}  // namespace seqcache::sequence
