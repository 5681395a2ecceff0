// Loads the library: settings and hooks.
#include "counters/counters.h"
#include "fkey/deferred.h"
#include "fkey/locked_parents.h"
#include "hooks/executor.h"
#include "hooks/utility.h"
#include "pg/catalog.h"
#include "sequence/pins.h"
#include "settings/settings.h"

SEQCACHE_EXPORT_BEGIN
PG_MODULE_MAGIC;
void _PG_init();  // NOLINT: the server chooses this name
SEQCACHE_EXPORT_END

void _PG_init() {
    using namespace seqcache;
    define_settings();
    counters::install();
    pg::watch_catalogs();
    sequence::install_pins();
    fkey::install_deferred_checks();
    fkey::install_locked_parents();
    // First, since it may have to let a library go ahead that wants no hook before its own.
    hooks::install_utility_hook();
    hooks::install_executor_hook();
}
