#include "compare/run.h"

#include "compare/refusals.h"
#include "pg/portal.h"

namespace seqcache::compare {
namespace {

struct Attempt {
    const char* text;
    bool enabled;
    Verdicts* verdicts;
    Run* result;
    ErrorContextCallback context;
};

const Attempt* current = nullptr;

// An error's position is in the statement's text, and not in that of the client's query.
void add_context(void* argument) {
    const auto* attempt = static_cast<const Attempt*>(argument);
    if (const int position = geterrposition(); position > 0) {
        errposition(0);
        internalerrposition(position);
        internalerrquery(attempt->text);
        if (geterrcode() == ERRCODE_UNDEFINED_PARAMETER) {
            errhint("Write the value into the statement, or PREPARE it and pass its EXECUTE.");
        }
    }
    errcontext("seqcache.compare, with the fast paths %s", attempt->enabled ? "on" : "off");
}

// A statement that a function or trigger runs has an error context of its own, from SPI or from the
// SQL function. That tells it from the user's even if their texts and tables are the same.
// Leans on _SPI_error_callback and sql_exec_error_callback being set while such a statement runs.
bool is_nested() {
    const ErrorContextCallback* context = error_context_stack;
    if (context != nullptr && context->callback == CopyFromErrorCallback)
        context = context->previous;
    return context != &current->context;
}

void hear(const hooks::Report& report) {
    if (!is_nested()) current->verdicts->add(report);
}

uint64 execute(const char* text) {
    RawStmt* parsed = parse_writing_statement(text);
    const CommandTag tag = CreateCommandTag(parsed->stmt);
    CommandCounterIncrement();
    PushActiveSnapshot(GetTransactionSnapshot());
    List* queries = pg_analyze_and_rewrite_fixedparams(parsed, text, nullptr, 0, nullptr);
    List* plans = pg_plan_queries(queries, text, CURSOR_OPT_PARALLEL_OK, nullptr);
    PopActiveSnapshot();
    return pg::run_and_discard_rows(text, tag, plans);
}

// As SET CONSTRAINTS ALL IMMEDIATE. The rollback restores the caller's modes.
// Leans on AfterTriggerEndSubXact.
void fire_deferred_checks() {
    ConstraintsSetStmt all_immediate{T_ConstraintsSetStmt, NIL, false};
    CommandCounterIncrement();
    AfterTriggerSetState(&all_immediate);
}

void set_for_run(const char* name, bool value) {
    set_config_option(name, value ? "on" : "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL,
                      true, 0, false);
}

void note_counters(Run& run, const decltype(counters::session)& before) {
    const auto rise = [&](auto counter) {
        return counters::session[static_cast<int>(counter)] - before[static_cast<int>(counter)];
    };
    run.fast_entries =
        static_cast<int64>(rise(Counter::IndexAppends) + rise(Counter::IndexRunEntries));
    // The batched statements are all the others.
    run.levels =
        hash_combine64(rise(Counter::WriteSetStatements), rise(Counter::SingleRowStatements));
    for (int decline = counters::kFirstDecline; decline < counters::kCount; decline++) {
        run.levels = hash_combine64(run.levels, rise(decline));
    }
}

void measure(const Attempt& attempt) {
    set_for_run("seqcache.enabled", attempt.enabled);
    if (attempt.verdicts == nullptr) set_for_run("seqcache.explain", false);
    const auto counters_before = counters::session;
    const uint64 wal_before = pgWalUsage.wal_bytes;
    instr_time start;
    instr_time time;
    INSTR_TIME_SET_CURRENT(start);
    const uint64 rows = execute(attempt.text);
    fire_deferred_checks();
    INSTR_TIME_SET_CURRENT(time);
    INSTR_TIME_SUBTRACT(time, start);

    if (settings.enabled != attempt.enabled) {
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("seqcache.compare cannot run a statement that changes seqcache.enabled"),
                errhint("Leave that setting to seqcache.compare."));
    }
    Run& run = *attempt.result;
    run.milliseconds = INSTR_TIME_GET_MILLISEC(time);
    run.wal_bytes = pgWalUsage.wal_bytes - wal_before;
    run.rows = rows;
    note_counters(run, counters_before);
}

// Returns a copy of the statement's error, or null. All that the statement allocates belongs to the
// subtransaction.
pg_noinline ErrorData* measure_in_subtransaction(Attempt& attempt) {
    MemoryContext caller = CurrentMemoryContext;
    ResourceOwner owner = CurrentResourceOwner;
    ErrorData* volatile error = nullptr;
    BeginInternalSubTransaction(nullptr);
    const auto earlier_observer =
        std::exchange(hooks::observer, attempt.verdicts != nullptr ? hear : nullptr);
    current = &attempt;
    const auto stop_listening = [&] {
        hooks::observer = earlier_observer;
        current = nullptr;
    };
    PG_TRY();
    {
        attempt.context = {error_context_stack, add_context, &attempt};
        error_context_stack = &attempt.context;
        measure(attempt);
        stop_listening();
    }
    PG_CATCH();
    {
        stop_listening();
        MemoryContextSwitchTo(caller);
        error = CopyErrorData();
        FlushErrorState();
    }
    PG_END_TRY();
    RollbackAndReleaseCurrentSubTransaction();
    MemoryContextSwitchTo(caller);
    CurrentResourceOwner = owner;
    return error;
}

}  // namespace

Run run_and_roll_back(const char* text, bool enabled, Verdicts* verdicts) {
    Run run;
    Attempt attempt{text, enabled, verdicts, &run, {}};
    if (ErrorData* error = measure_in_subtransaction(attempt)) ReThrowError(error);
    return run;
}

bool is_running() { return current != nullptr; }

}  // namespace seqcache::compare
