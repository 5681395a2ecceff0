#include "compare/refusals.h"

#include "pg/catalog.h"
#include "pg/memory.h"

namespace seqcache::compare {
namespace {

constexpr const char* kWhatItRuns =
    "Pass one INSERT, UPDATE, DELETE, MERGE, COPY FROM a file, CREATE TABLE AS or REFRESH "
    "MATERIALIZED VIEW, or the EXECUTE of a prepared one.";

[[noreturn]] void refuse(int code, const char* what, const char* hint) {
    ereport(ERROR, errcode(code), errmsg("seqcache.compare cannot run %s", what),
            errhint("%s", hint));
    pg_unreachable();
}

// The server tells of its queue only by table. A deferrable trigger cannot stop being one while its
// table has events in the queue.
bool has_deferred_events() {
    if (!TransactionIdIsValid(GetTopTransactionIdIfAny())) return false;
    Relation triggers = table_open(TriggerRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(triggers, InvalidOid, false, nullptr, 0, nullptr);
    bool found = false;
    while (HeapTuple tuple = found ? nullptr : systable_getnext(scan)) {
        CHECK_FOR_INTERRUPTS();
        const auto* trigger = pg::row_of<Form_pg_trigger>(tuple);
        found = trigger->tgdeferrable && AfterTriggerPendingOnRel(trigger->tgrelid);
    }
    systable_endscan(scan);
    table_close(triggers, AccessShareLock);
    return found;
}

bool writes(const SelectStmt* select) {
    if (select->withClause != nullptr) {
        for (const auto* clause : pg::Each<CommonTableExpr>(select->withClause->ctes)) {
            if (!IsA(clause->ctequery, SelectStmt)) return true;
        }
    }
    // A UNION has its INTO in the first branch.
    while (select->larg != nullptr) select = select->larg;
    return select->intoClause != nullptr;
}

void check_copy(const CopyStmt* copy) {
    if (!copy->is_from) refuse(ERRCODE_FEATURE_NOT_SUPPORTED, "COPY TO", kWhatItRuns);
    if (copy->filename == nullptr) {
        refuse(ERRCODE_FEATURE_NOT_SUPPORTED, "COPY FROM STDIN",
               "Each run reads the input again, so copy from a file or a program on the server.");
    }
    for (DefElem* option : pg::Each<DefElem>(copy->options)) {
        if (strcmp(option->defname, "freeze") == 0 && defGetBoolean(option)) {
            refuse(ERRCODE_FEATURE_NOT_SUPPORTED, "COPY with FREEZE",
                   "Leave FREEZE out: frozen rows could not be rolled back.");
        }
    }
}

// NOLINTNEXTLINE(misc-no-recursion): the stack's depth is checked
void check_kind(const RawStmt* parsed) {
    if (parsed == nullptr) refuse(ERRCODE_SYNTAX_ERROR, "an empty statement", kWhatItRuns);
    Node* statement = parsed->stmt;
    switch (nodeTag(statement)) {
        case T_InsertStmt:
        case T_UpdateStmt:
        case T_DeleteStmt:
        case T_MergeStmt:
        case T_CreateTableAsStmt:
        case T_RefreshMatViewStmt:
            return;
        case T_SelectStmt:
            if (writes(reinterpret_cast<SelectStmt*>(statement))) return;
            refuse(ERRCODE_FEATURE_NOT_SUPPORTED, "a query that does not itself write",
                   kWhatItRuns);
        case T_CopyStmt:
            check_copy(reinterpret_cast<CopyStmt*>(statement));
            return;
        case T_ExecuteStmt:
            // Through the protocol a client can prepare a statement of any kind, this one included.
            check_stack_depth();
            check_kind(FetchPreparedStatement(reinterpret_cast<ExecuteStmt*>(statement)->name, true)
                           ->plansource->raw_parse_tree);
            return;
        case T_TransactionStmt:
            refuse(ERRCODE_FEATURE_NOT_SUPPORTED, CreateCommandName(statement),
                   "Pass the writing statement alone. Each run is rolled back for you.");
        default:
            refuse(ERRCODE_FEATURE_NOT_SUPPORTED, CreateCommandName(statement), kWhatItRuns);
    }
}

}  // namespace

void check_transaction() {
    if (IsInParallelMode()) {
        refuse(ERRCODE_INVALID_TRANSACTION_STATE, "during a parallel operation",
               "Mark the function that calls it PARALLEL UNSAFE.");
    }
    if (RecoveryInProgress()) {
        refuse(ERRCODE_READ_ONLY_SQL_TRANSACTION, "during recovery",
               "It writes rows before it rolls them back, so call it on a primary.");
    }
    if (XactReadOnly) {
        refuse(ERRCODE_READ_ONLY_SQL_TRANSACTION, "in a read-only transaction",
               "It writes rows before it rolls them back, so call it in a read-write transaction.");
    }
    // A run's own deferred checks can be fired only together with all the others.
    if (has_deferred_events()) {
        refuse(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
               "while the transaction has deferred checks pending",
               "Call it in a transaction of its own, or after SET CONSTRAINTS ALL IMMEDIATE.");
    }
}

RawStmt* parse_writing_statement(const char* text) {
    const List* statements = pg_parse_query(text);
    if (list_length(statements) > 1) {
        refuse(ERRCODE_SYNTAX_ERROR, "several statements at once",
               "Compare each by itself, or join them with WITH.");
    }
    auto* statement = statements != NIL ? static_cast<RawStmt*>(linitial(statements)) : nullptr;
    check_kind(statement);
    return statement;
}

}  // namespace seqcache::compare
