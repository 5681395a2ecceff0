#include "pg/sequence_state.h"

namespace seqcache::pg {
namespace {

// Mirrors dynahash's private HTAB. Leans on hash_create, which stores a table's name right behind
// it, and makes that the identifier of the table's memory context.
struct HashTable {
    void* header;
    void* directory;
    HashValueFunc hash;
    HashCompareFunc match;
    HashCopyFunc copy_key;
    HashAllocFunc allocate;
    MemoryContext context;
    const char* name;
    std::array<bool, 3> flags;
    Size key_size;
    long segment_size;
    int segment_shift;
};

// Leans on create_seq_hashtable.
HashTable* table_in(MemoryContext context) {
    if (context->ident == nullptr || strcmp(context->name, "dynahash") != 0 ||
        strcmp(context->ident, "Sequence values") != 0) {
        return nullptr;
    }
    auto* table = reinterpret_cast<HashTable*>(const_cast<char*>(context->ident)) - 1;
    const bool matches = table->context == context && table->name == context->ident &&
                         table->hash == uint32_hash && table->key_size == sizeof(Oid);
    return matches ? table : nullptr;
}

}  // namespace

// Only a stock call can point lastval at this sequence. Leans on init_sequence and
// nextval_internal, which find the value cached, and so do not touch the page.
void set_latest_value(SequenceState* state, int64 value, int64 increment) {
    state->increment = increment;
    state->value = value - increment;
    state->cached_up_to = value;
    state->has_value = true;
    [[maybe_unused]] const int64 taken = nextval_internal(state->sequence, false);
    Assert(taken == value);
}

SequenceState* find_sequence_state(Relation sequence, int64 value, int64 increment,
                                   MemoryContext* owner) {
    HashTable* table = *owner != nullptr ? table_in(*owner) : nullptr;
    for (MemoryContext child = TopMemoryContext->firstchild; table == nullptr && child != nullptr;
         child = child->nextchild) {
        table = table_in(child);
    }
    if (table == nullptr) return nullptr;
    *owner = table->context;

    const Oid oid = RelationGetRelid(sequence);
    auto* state = static_cast<SequenceState*>(
        hash_search(reinterpret_cast<HTAB*>(table), &oid, HASH_FIND, nullptr));
    // The increment is still zero if the value came from setval.
    const bool matches = state != nullptr && state->sequence == oid &&
                         state->file_number == file_number(file_of(sequence)) &&
                         state->locked_in == local_transaction() && state->has_value &&
                         state->value == value &&
                         (state->increment == increment || state->increment == 0);
    return matches ? state : nullptr;
}

}  // namespace seqcache::pg
