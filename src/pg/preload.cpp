#include "pg/preload.h"

#include "pg/memory.h"

#include <dlfcn.h>

namespace seqcache::pg {
namespace {

constexpr const char* kStatistics = "pg_stat_statements";

ProcessUtility_hook_type earlier_hook = nullptr;

const char* file_in(const char* path) {
    const char* slash = last_dir_separator(path);
    return slash != nullptr ? slash + 1 : path;
}

// Whether a path, with or without its suffix, is that library's.
bool is_named(const char* path, const char* name) {
    const char* file = file_in(path);
    const size_t length = strlen(name);
    return strncmp(file, name, length) == 0 && (file[length] == '\0' || file[length] == '.');
}

// The path of the library that a hook is in, or null.
const char* owner_of(ProcessUtility_hook_type hook) {
    Dl_info owner{};
    return dladdr(reinterpret_cast<void*>(hook), &owner) != 0 ? owner.dli_fname : nullptr;
}

bool is_harmless(const char* path) {
    return is_named(path, kStatistics) || is_named(path, "auto_explain");
}

// Nothing shows whether a library insists on being first, so only these are trusted not to.
bool loads_in_any_order(const char* path) { return is_harmless(path) || is_named(path, "pgaudit"); }

// Mirrors load_libraries.
Each<char> preloaded_libraries() {
    List* paths = NIL;
    SplitDirectoriesString(pstrdup(shared_preload_libraries_string), ',', &paths);
    return Each<char>(paths);
}

const char* next_library() {
    if (!process_shared_preload_libraries_in_progress) return nullptr;
    bool follows = false;
    for (const char* path : preloaded_libraries()) {
        const bool is_own = is_named(path, "seqcache");
        if (follows && !is_own) return path;
        follows |= is_own;
    }
    return nullptr;
}

// Leans on internal_load_library, which counts a library as loaded only once _PG_init has returned.
ErrorData* try_to_load(const char* path) {
    MemoryContext caller = CurrentMemoryContext;
    ErrorData* volatile error = nullptr;
    PG_TRY();
    { load_file(path, false); }
    PG_CATCH();
    {
        MemoryContextSwitchTo(caller);
        error = CopyErrorData();
        FlushErrorState();
    }
    PG_END_TRY();
    return error;
}

}  // namespace

ProcessUtility_hook_type set_utility_hook(ProcessUtility_hook_type hook) {
    ProcessUtility_hook_type earlier = std::exchange(ProcessUtility_hook, hook);
    const char* next = earlier == nullptr ? next_library() : nullptr;
    ErrorData* refusal = next != nullptr ? try_to_load(next) : nullptr;
    if (refusal == nullptr) return earlier_hook = earlier;
    // A library that sets itself up only once would pass the second try by doing nothing.
    if (std::exchange(ProcessUtility_hook, nullptr) != hook || try_to_load(next) != nullptr ||
        ProcessUtility_hook == nullptr) {
        ReThrowError(refusal);
    }
    return earlier_hook = std::exchange(ProcessUtility_hook, hook);
}

const char* earlier_library() {
    const char* found = owner_of(earlier_hook);
    if (found != nullptr && is_harmless(found)) {
        found = nullptr;
        for (const char* path : preloaded_libraries()) {
            if (is_named(path, kStatistics)) break;
            if (is_harmless(path)) continue;
            if (std::exchange(found, path) != nullptr) return nullptr;
        }
    }
    return found != nullptr ? pnstrdup(file_in(found), strcspn(file_in(found), ".")) : nullptr;
}

bool may_be_listed_first() {
    const char* owner = owner_of(earlier_hook);
    if (owner == nullptr || !loads_in_any_order(owner)) return false;
    bool follows_any = false;
    for (const char* path : preloaded_libraries()) {
        if (is_named(path, "seqcache")) break;
        if (!loads_in_any_order(path)) return false;
        follows_any = true;
    }
    return follows_any;
}

bool only_keeps_statistics(ProcessUtility_hook_type hook) {
    const char* owner = owner_of(hook);
    if (owner == nullptr || !is_named(owner, kStatistics)) return false;
    for (const char* path : preloaded_libraries()) {
        if (!is_named(path, "auto_explain")) return is_named(path, kStatistics);
    }
    return false;
}

void run_with_statistics(ProcessUtility_hook_type hook, PlannedStmt* statement, const char* text,
                         ProcessUtilityContext context, QueryCompletion* completion,
                         void (*work)(void*), void* argument) {
    struct Worker {
        DestReceiver receiver;
        void (*work)(void*);
        void* argument;
    } worker{*None_Receiver, work, argument};
    worker.receiver.rStartup = [](DestReceiver* self, int /*operation*/, TupleDesc /*columns*/) {
        const auto* own = reinterpret_cast<Worker*>(self);
        own->work(own->argument);
    };
    VariableShowStmt show{T_VariableShowStmt, const_cast<char*>("seqcache.enabled")};
    PlannedStmt stand_in = *statement;
    stand_in.utilityStmt = reinterpret_cast<Node*>(&show);
    hook(&stand_in, text, false, context, nullptr, nullptr, &worker.receiver, completion);
    statement->queryId = stand_in.queryId;
}

}  // namespace seqcache::pg
