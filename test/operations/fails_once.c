/* Stands for a library that guards against being set up twice, and fails the first time. */
#include "postgres.h"

#include "fmgr.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void _PG_init(void) {
    static bool has_started = false;
    if (has_started) return;
    has_started = true;
    elog(ERROR, "fails_once is badly configured");
}
