/* Stands for a library such as Citus: it refuses to load after any hook, and runs some COPYs. */
#include "postgres.h"

#include "executor/executor.h"
#include "fmgr.h"
#include "optimizer/planner.h"
#include "tcop/utility.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

static void process_utility(PlannedStmt* planned, const char* text, bool read_only_tree,
                            ProcessUtilityContext context, ParamListInfo parameters,
                            QueryEnvironment* environment, DestReceiver* receiver,
                            QueryCompletion* completion) {
    const CopyStmt* copy = (const CopyStmt*)planned->utilityStmt;
    if (IsA(copy, CopyStmt) && copy->is_from && strcmp(copy->relation->relname, "sharded") == 0) {
        SetQueryCompletion(completion, CMDTAG_COPY, 42);
        return;
    }
    standard_ProcessUtility(planned, text, read_only_tree, context, parameters, environment,
                            receiver, completion);
}

void _PG_init(void) {
    if (planner_hook != NULL || ProcessUtility_hook != NULL || ExecutorStart_hook != NULL ||
        ExecutorRun_hook != NULL || ExecutorFinish_hook != NULL || ExecutorEnd_hook != NULL) {
        elog(ERROR, "goes_first must be loaded first");
    }
    ProcessUtility_hook = process_utility;
}
