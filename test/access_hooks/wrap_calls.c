// Asks the server to wrap every call, as a security module may. It also stands in for uuid-ossp,
// which not every server under test has.
#include "postgres.h"

#include "fmgr.h"
#include "utils/fmgrprotos.h"
#include "utils/guc.h"

PG_MODULE_MAGIC;
void _PG_init(void);

static bool wraps_calls;

static bool needs_wrapper(Oid function) { return wraps_calls; }

void _PG_init(void) {
    DefineCustomBoolVariable("wrap.calls", "Whether calls are wrapped.", NULL, &wraps_calls, false,
                             PGC_USERSET, 0, NULL, NULL, NULL);
    needs_fmgr_hook = needs_wrapper;
}

PG_FUNCTION_INFO_V1(uuid_generate_v4);
Datum uuid_generate_v4(PG_FUNCTION_ARGS) { return gen_random_uuid(fcinfo); }
