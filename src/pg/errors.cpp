#include "pg/errors.h"

namespace seqcache::pg {
namespace {

// Whether an error is about the data, and not about the connection, a lock, a lack of resources, a
// cancel or a broken server.
bool can_wait(int code) {
    switch (ERRCODE_TO_CATEGORY(code)) {
        case ERRCODE_CONNECTION_EXCEPTION:
        case ERRCODE_TRANSACTION_ROLLBACK:
        case ERRCODE_INSUFFICIENT_RESOURCES:
        case ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE:
        case ERRCODE_OPERATOR_INTERVENTION:
        case ERRCODE_SYSTEM_ERROR:
        case ERRCODE_INTERNAL_ERROR:
            return false;
        default:
            return code != ERRCODE_STATEMENT_TOO_COMPLEX;
    }
}

}  // namespace

pg_noinline ErrorData* catch_error(void (*work)(void*), void* argument) {
    MemoryContext caller = CurrentMemoryContext;
    ResourceOwner owner = CurrentResourceOwner;
    ErrorData* volatile error = nullptr;
    PG_TRY();
    { work(argument); }
    PG_CATCH();
    {
        if (!can_wait(geterrcode())) PG_RE_THROW();
        // An exhausted sequence raises its error with its page locked.
        LWLockReleaseAll();
        MemoryContextSwitchTo(caller);
        CurrentResourceOwner = owner;
        error = CopyErrorData();
        FlushErrorState();
    }
    PG_END_TRY();
    return error;
}

}  // namespace seqcache::pg
