// Access to the per-session sequence state that is private to the server's sequence.c.
//
// currval and lastval read that state, so a draw must update it. The server's hash table is found
// through its memory context. An entry is used only once its fields have matched all that is known
// about the stock call that has just been made. If they do not, every call for the sequence stays
// stock's.
#pragma once

#include "pg/compat.h"

namespace seqcache::pg {

// Mirrors SeqTableData, which is the same in versions 15 to 18.
struct SequenceState {
    Oid sequence;
    Oid file_number;
    LocalTransactionId locked_in;
    bool has_value;
    int64 value;         // what currval returns
    int64 cached_up_to;  // equals value when no values are cached
    int64 increment;
};

// The state of a sequence for which a stock nextval or currval has just returned the given value.
// Null if the server's memory does not look exactly as expected. Sets owner to the memory context
// of all such states, which DISCARD deletes.
SequenceState* find_sequence_state(Relation sequence, int64 value, int64 increment,
                                   MemoryContext* owner);

// Makes a value the session's latest of this sequence and of all sequences, for currval and
// lastval. The sequence is locked, has no cached values, and may be advanced in this transaction.
void set_latest_value(SequenceState* state, int64 value, int64 increment);

// The magic number in the special space of a sequence's page. Mirrors SEQ_MAGIC.
constexpr uint32 kSequenceMagic = 0x1717;

// How many values beyond the current one a WAL record may cover. Mirrors SEQ_LOG_VALS.
constexpr int64 kSequenceLogAhead = 32;

}  // namespace seqcache::pg
