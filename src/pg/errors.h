// Puts an error off, without a subtransaction, so that one that stock would raise first can win.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// Calls `work` and returns null, or a copy of the error that it raised. The caller must throw that
// or another error before its statement ends, since only the rollback frees pins and the like.
//
// `work` runs only C code that changes neither the user nor a setting, and changes no page but a
// sequence's. An error that may have left anything else half done is passed on at once.
ErrorData* catch_error(void (*work)(void*), void* argument);

template <typename Work>
ErrorData* catch_error(Work work) {
    return catch_error([](void* closure) { (*static_cast<Work*>(closure))(); }, &work);
}

}  // namespace seqcache::pg
