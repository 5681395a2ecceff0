// Makes one read, one file extension or one allocation of a statement fail.
//
// The server gets this library through LD_PRELOAD, which puts it in front of the C library's file
// functions. It also replaces the allocation methods of the server's usual memory contexts.
#include "postgres.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "executor/spi.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

PG_MODULE_MAGIC;

typedef enum { NOTHING, READ, EXTENSION, ALLOCATION } Kind;

enum { ANYWHERE = 0, MOST_EVENTS = 200000, MOST_STATEMENTS = 32, FRAMES = 8, OTHER_FORK = 1 << 30 };

// The two halves of an event's place are a file's number and a block, or for an allocation the
// depth of the stack and a hash of its innermost frames.
static Kind armed = NOTHING;
static int64 failing_place;
static int countdown;  // 0 while events are only listed
static bool has_failed;
static const char* stack_base;
static Datum places[MOST_EVENTS];
static int place_count;

static bool must_fail(int64 place) {
    if (countdown == 0) {
        if (place_count < MOST_EVENTS) places[place_count++] = Int64GetDatum(place);
        return false;
    }
    if ((place != failing_place && failing_place != ANYWHERE) || --countdown > 0) return false;
    armed = NOTHING;
    has_failed = true;
    return true;
}

// Files

static bool block_fails(int file, off_t offset) {
    char link[64];
    char path[MAXPGPATH] = {0};
    snprintf(link, sizeof(link), "/proc/self/fd/%d", file);
    if (readlink(link, path, sizeof(path) - 1) <= 0 || strstr(path, "/base/") == NULL) return false;
    const char* fork = strchr(strrchr(path, '/'), '_');
    const int64 number = atol(strrchr(path, '/') + 1);
    return must_fail(number << 32 | (fork != NULL ? OTHER_FORK : 0) | offset / BLCKSZ);
}

static bool read_fails(int file, off_t offset) {
    if (armed != READ || !block_fails(file, offset)) return false;
    errno = EIO;
    return true;
}

static bool write_fails(int file, off_t offset) {
    struct stat status;
    if (armed != EXTENSION || fstat(file, &status) != 0 || offset < status.st_size ||
        !block_fails(file, offset)) {
        return false;
    }
    errno = ENOSPC;
    return true;
}

#define INTERPOSE(type, name, parameters, arguments, fails, failure) \
    type name parameters {                                           \
        static type(*real) parameters;                               \
        if (real == NULL) *(void**)&real = dlsym(RTLD_NEXT, #name);  \
        return (fails) ? (failure) : real arguments;                 \
    }

// A server calls the names with or without "64", as its build has chosen.
#define INTERPOSE_FILE_FUNCTIONS(suffix)                                                        \
    INTERPOSE(ssize_t, pread##suffix, (int file, void* data, size_t size, off_t at),            \
              (file, data, size, at), read_fails(file, at), -1)                                 \
    INTERPOSE(ssize_t, preadv##suffix, (int file, const struct iovec* parts, int n, off_t at),  \
              (file, parts, n, at), read_fails(file, at), -1)                                   \
    INTERPOSE(ssize_t, pwrite##suffix, (int file, const void* data, size_t size, off_t at),     \
              (file, data, size, at), write_fails(file, at), -1)                                \
    INTERPOSE(ssize_t, pwritev##suffix, (int file, const struct iovec* parts, int n, off_t at), \
              (file, parts, n, at), write_fails(file, at), -1)                                  \
    INTERPOSE(int, posix_fallocate##suffix, (int file, off_t at, off_t size), (file, at, size), \
              write_fails(file, at), ENOSPC)

INTERPOSE_FILE_FUNCTIONS()
INTERPOSE_FILE_FUNCTIONS(64)

// Programs that the server starts lack the symbols that this library needs.
__attribute__((constructor)) static void stay_in_the_server(void) { unsetenv("LD_PRELOAD"); }

// Memory

// Older servers pass no flags, and ignore the argument that they get instead.
static void* (*real_alloc)(MemoryContext context, Size size, int flags);
static void* (*real_realloc)(void* first, uintptr_t second, uintptr_t third);

// Stock PostgreSQL does not survive a failed allocation in these functions.
static struct {
    const char* name;
    const char* start;
    size_t size;
} fragile[] = {
    // It keeps a lock with no array of owners, and crashes when the transaction asks for it again.
    {"LockAcquireExtended"},
    // It keeps a hash entry whose pointer was never set.
    {"pgstat_get_entry_ref"},
};

static void find_fragile_functions(void) {
    for (size_t i = 0; i < lengthof(fragile); i++) {
        Dl_info info;
        const ElfW(Sym) * symbol;
        fragile[i].start = dlsym(RTLD_DEFAULT, fragile[i].name);
        if (dladdr1(fragile[i].start, &info, (void**)&symbol, RTLD_DL_SYMENT) != 0) {
            fragile[i].size = symbol->st_size;
        }
    }
}

static bool is_fragile(const char* code) {
    for (size_t i = 0; i < lengthof(fragile); i++) {
        if (code > fragile[i].start && code <= fragile[i].start + fragile[i].size) return true;
    }
    return false;
}

// An error in a critical section is a PANIC by design.
static pg_noinline void note_allocation(void) {
    if (armed != ALLOCATION || CritSectionCount > 0) return;
    const int64 depth = stack_base - (const char*)__builtin_frame_address(0);
    if (countdown > 0 && depth != failing_place >> 32) return;
    // The first frame is this one, whose code the compiler may have written twice.
    void* frames[1 + FRAMES] = {0};
    backtrace(frames, 1 + FRAMES);
    frames[0] = NULL;
    for (int i = 1; i <= FRAMES; i++) {
        if (is_fragile(frames[i])) return;
    }
    if (must_fail(depth << 32 | hash_bytes((const unsigned char*)frames, sizeof(frames)))) {
        backtrace_symbols_fd(frames + 1, FRAMES, STDERR_FILENO);
        ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
    }
}

static void* failing_alloc(MemoryContext context, Size size, int flags) {
    note_allocation();
    return real_alloc(context, size, flags);
}

static void* failing_realloc(void* first, uintptr_t second, uintptr_t third) {
    note_allocation();
    return real_realloc(first, second, third);
}

static void replace_method(const void* method, void* replacement, void* original) {
    const uintptr_t page_size = sysconf(_SC_PAGESIZE);
    void* page = (void*)((uintptr_t)method / page_size * page_size);
    if (mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0) elog(ERROR, "mprotect failed: %m");
    memcpy(original, method, sizeof(void*));
    memcpy((void*)method, &replacement, sizeof(void*));
}

void _PG_init(void);
void _PG_init(void) {
    find_fragile_functions();
    replace_method(&TopMemoryContext->methods->alloc, failing_alloc, &real_alloc);
    replace_method(&TopMemoryContext->methods->realloc, failing_realloc, &real_realloc);
}

// SQL functions

static Kind kind_named(const char* name) {
    if (strcmp(name, "read") == 0) return READ;
    if (strcmp(name, "extension") == 0) return EXTENSION;
    if (strcmp(name, "allocation") == 0) return ALLOCATION;
    elog(ERROR, "unknown kind of event: %s", name);
}

// run_failing(statements text[], kind text, place bigint, nth int) fails the nth event at a place.
// With nth = 0 nothing fails, and it returns the places of all events. Planning comes first, and
// does not count.
PG_FUNCTION_INFO_V1(run_failing);
Datum run_failing(PG_FUNCTION_ARGS) {
    const Kind kind = kind_named(text_to_cstring(PG_GETARG_TEXT_PP(1)));
    Datum* statements;
    int count;
    deconstruct_array(PG_GETARG_ARRAYTYPE_P(0), TEXTOID, -1, false, TYPALIGN_INT, &statements, NULL,
                      &count);
    if (count > MOST_STATEMENTS) elog(ERROR, "too many statements");

    SPI_connect();
    SPIPlanPtr plans[MOST_STATEMENTS];
    for (int i = 0; i < count; i++) {
        plans[i] = SPI_prepare(TextDatumGetCString(statements[i]), 0, NULL);
        ReleaseCachedPlan(SPI_plan_get_cached_plan(plans[i]), NULL);
    }
    // Reads reach the files only if the pages are not cached. No other session is at work.
    if (kind == READ) {
        FlushDatabaseBuffers(MyDatabaseId);
        DropDatabaseBuffers(MyDatabaseId);
    }

    failing_place = PG_GETARG_INT64(2);
    countdown = PG_GETARG_INT32(3);
    has_failed = false;
    place_count = 0;
    stack_base = __builtin_frame_address(0);
    PG_TRY();
    {
        armed = kind;
        for (int i = 0; i < count; i++) SPI_execute_plan(plans[i], NULL, NULL, false, 0);
    }
    PG_FINALLY();
    { armed = NOTHING; }
    PG_END_TRY();
    SPI_finish();

    if (has_failed) elog(ERROR, "the injected failure went unnoticed");
    PG_RETURN_ARRAYTYPE_P(
        construct_array(places, place_count, INT8OID, 8, FLOAT8PASSBYVAL, TYPALIGN_DOUBLE));
}

// Whether the last call of run_failing reached its event.
PG_FUNCTION_INFO_V1(failure_was_injected);
Datum failure_was_injected(PG_FUNCTION_ARGS) { PG_RETURN_BOOL(has_failed); }
