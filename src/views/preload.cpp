// The notice that CREATE EXTENSION gives when other sessions will not have the library.
#include "counters/counters.h"
#include "pg/compat.h"

namespace {

bool lists_seqcache(const char* setting) {
    return setting != nullptr && strstr(setting, "seqcache") != nullptr;
}

// An extension's script runs with notices held back. This is the level that the user asked for.
const char* users_message_level() {
    const auto* setting = seqcache::pg::find_setting("client_min_messages");
    const bool raised = setting->stack != nullptr && setting->stack->state == GUC_SAVE;
    return raised && setting->stack->prior.val.enumval <= NOTICE ? "notice" : "warning";
}

}  // namespace

SEQCACHE_FUNCTION(seqcache_advise_preloading) {
    if (seqcache::counters::are_shared() || lists_seqcache(session_preload_libraries_string) ||
        lists_seqcache(local_preload_libraries_string)) {
        PG_RETURN_VOID();
    }
    const char* level = users_message_level();
    const int nesting = NewGUCNestLevel();
    if (client_min_messages == WARNING) {
        set_config_option("client_min_messages", level, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE,
                          true, 0, false);
    }
    ereport(NOTICE, errmsg("seqcache is not preloaded, so it speeds up only this session"),
            errhint("Add seqcache to shared_preload_libraries, first unless another library must "
                    "be, and restart the server. Or add it to session_preload_libraries for new "
                    "sessions."));
    AtEOXact_GUC(true, nesting);
    PG_RETURN_VOID();
}
