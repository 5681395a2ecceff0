#include "pg/sequence_state.h"

#ifdef __linux__
#include <link.h>
#endif

namespace seqcache::pg {
namespace {

// Mirrors dynahash's private HTAB. A table's name is stored right behind it, and is also the
// identifier of the table's memory context.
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

// The server's static pointer to the state that lastval reads, once it is found.
SequenceState** latest_state = nullptr;

// Right after a stock nextval that pointer is among the program's variables and holds this address.
// So if exactly one of them does, it is the one.
SequenceState** find_pointer_to([[maybe_unused]] const SequenceState* state) {
    struct Search {
        const SequenceState* wanted;
        SequenceState** found;
        int matches;
    } search{state, nullptr, 0};
#ifdef __linux__
    const auto scan_program = [](dl_phdr_info* program, size_t, void* argument) {
        auto& result = *static_cast<Search*>(argument);
        for (int i = 0; i < program->dlpi_phnum; i++) {
            const auto& segment = program->dlpi_phdr[i];
            if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
            const uintptr_t start = program->dlpi_addr + segment.p_vaddr;
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            auto** word = reinterpret_cast<SequenceState**>(TYPEALIGN(sizeof(void*), start));
            for (; reinterpret_cast<uintptr_t>(word + 1) <= start + segment.p_memsz; word++) {
                if (*word != result.wanted) continue;
                result.found = word;
                result.matches++;
            }
        }
        return 1;  // the program comes first, and its libraries do not matter
    };
    dl_iterate_phdr(scan_program, &search);
#endif
    return search.matches == 1 ? search.found : nullptr;
}

}  // namespace

void set_latest_value(SequenceState* state, int64 value, int64 increment) {
    state->increment = increment;
    state->cached_up_to = value;
    state->has_value = true;
    if (likely(latest_state != nullptr)) {
        state->value = value;
        *latest_state = state;
        return;
    }
    // A stock call moves the pointer. It finds the value cached, and does not touch the page.
    state->value = value - increment;
    [[maybe_unused]] const int64 taken = nextval_internal(state->sequence, false);
    Assert(taken == value);

    // The search costs as much as a few thousand such calls.
    static uint64 calls = 0;
    if (++calls == 4096) latest_state = find_pointer_to(state);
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
