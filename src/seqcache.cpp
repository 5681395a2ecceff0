// Loads the library: settings and hooks.
#include "counters/counters.h"
#include "counters/settings.h"
#include "pg/catalog.h"

SEQCACHE_EXPORT_BEGIN
PG_MODULE_MAGIC;
void _PG_init();  // NOLINT: the server chooses this name
SEQCACHE_EXPORT_END

void _PG_init() {
    seqcache::define_settings();
    seqcache::counters::install();
    seqcache::pg::watch_catalogs();
}
