// Keeps a note on a node of a plan that may run again. The note lasts exactly as long as the plan,
// because it is one of the reset callbacks of the plan's memory context.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

template <typename Note>
class PlanNotes {
    static_assert(std::is_trivially_copyable_v<Note>);

  public:
    static Note* find(Plan* plan) {
        for (auto* at = GetMemoryChunkContext(plan)->reset_cbs; at != nullptr; at = at->next) {
            if (at->func == forget && at->arg == plan) return &reinterpret_cast<Entry*>(at)->note;
        }
        return nullptr;
    }

    static void store(Plan* plan, const Note& note) {
        if (Note* old = find(plan)) {
            *old = note;
            return;
        }
        MemoryContext home = GetMemoryChunkContext(plan);
        auto* entry = static_cast<Entry*>(MemoryContextAlloc(home, sizeof(Entry)));
        *entry = {{forget, plan, nullptr}, note};
        MemoryContextRegisterResetCallback(home, &entry->callback);
    }

  private:
    struct Entry {
        MemoryContextCallback callback;
        Note note;
    };

    static void forget(void* /*plan*/) {}
};

}  // namespace seqcache::pg
