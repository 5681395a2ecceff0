// One row of seqcache.tables. It is worked out from the catalogs, and runs no code that users
// wrote.
#include "eligibility/copy.h"
#include "eligibility/effects.h"
#include "eligibility/index.h"
#include "fkey/constraint.h"
#include "fkey/trigger.h"
#include "settings/settings.h"

namespace seqcache::views {
namespace {

class Description {
  public:
    explicit Description(Relation table) : table_(table) {
        describe_batching();
        describe_indexes();
        describe_foreign_keys();
    }

    std::array<Datum, 5> columns() const {
        return {BoolGetDatum(insert_batched_), BoolGetDatum(copy_batched_),
                makeArrayResult(indexes_, CurrentMemoryContext),
                makeArrayResult(keys_, CurrentMemoryContext),
                makeArrayResult(advice_, CurrentMemoryContext)};
    }

  private:
    static void append(ArrayBuildState* array, Datum value) {
        accumArrayResult(array, value, false, array->element_type, CurrentMemoryContext);
    }

    void advise(const char* subject, const char* text) {
        append(advice_, CStringGetTextDatum(psprintf("%s: %s", subject, text)));
    }

    // Assumes a statement that leaves every column with a default to that default.
    eligibility::Effects column_effects() {
        eligibility::Effects all;
        for (int i = 0; i < RelationGetNumberOfAttributes(table_); i++) {
            const FormData_pg_attribute column = *TupleDescAttr(RelationGetDescr(table_), i);
            // The server cannot find an identity's sequence while the table is being detached.
            if (column.attisdropped || column.attgenerated != 0 || column.attidentity != 0)
                continue;
            eligibility::Effects effects = eligibility::effects_of_type(column.atttypid);
            effects.add(eligibility::effects_of(build_column_default(table_, i + 1)));
            if (effects.runs_user_code()) {
                advise(psprintf("default or type of column %s",
                                quote_identifier(NameStr(column.attname))),
                       describe(Decline::VolatileExpression));
            }
            all.add(effects);
        }
        return all;
    }

    void describe_batching() {
        const eligibility::TableFacts facts = eligibility::tree_facts(table_);
        if (facts.decline) advise("INSERT and COPY", describe(*facts.decline));
        if (facts.decline || column_effects().runs_user_code()) return;

        insert_batched_ = is_on(settings.batch_insert);
        if (!insert_batched_) advise("INSERT", describe(Decline::SwitchedOff));
        std::optional<Decline> copy = eligibility::check_copy_session();
        if (!copy) copy = eligibility::check_copy_target(table_, facts);
        copy_batched_ = !copy;
        if (copy) advise("COPY", describe(*copy));
    }

    void describe_indexes() {
        const List* indexes = RelationGetIndexList(table_);
        for (int i = 0; i < list_length(indexes); i++) {
            Relation index = index_open(list_nth_oid(indexes, i), AccessShareLock);
            if (const char* obstacle = eligibility::classify_index(index).advice) {
                advise(psprintf("index %s", quote_identifier(RelationGetRelationName(index))),
                       obstacle);
            } else {
                append(indexes_, ObjectIdGetDatum(RelationGetRelid(index)));
            }
            index_close(index, AccessShareLock);
        }
    }

    // Why stock's query checks a foreign key, or null.
    static const char* key_obstacle(Oid constraint) {
        if (!is_on(settings.foreign_keys)) return "turn on seqcache.enabled and foreign_keys";
        const fkey::ChildKey child = fkey::child_key(constraint);
        Relation parent = table_open(child.parent, AccessShareLock);
        const bool probed = child.count > 0 && OidIsValid(fkey::parent_key(child, parent).index);
        table_close(parent, AccessShareLock);
        if (probed) return nullptr;
        return "it cannot be probed; use at most 8 columns of the parent's own scalar types, with "
               "deterministic collations, and let the parent's owner read and update it";
    }

    void describe_foreign_keys() {
        const TriggerDesc* triggers = CopyTriggerDesc(table_->trigdesc);
        for (int i = 0; triggers != nullptr && i < triggers->numtriggers; i++) {
            const Trigger& trigger = triggers->triggers[i];
            if (!fkey::is_check_trigger(trigger)) continue;
            const char* name = get_constraint_name(trigger.tgconstraint);
            if (name == nullptr) continue;
            if (const char* obstacle = key_obstacle(trigger.tgconstraint)) {
                advise(psprintf("foreign key %s", quote_identifier(name)), obstacle);
            } else {
                append(keys_, DirectFunctionCall1(namein, CStringGetDatum(name)));
            }
        }
    }

    Relation table_;
    bool insert_batched_ = false;
    bool copy_batched_ = false;
    ArrayBuildState* indexes_ = initArrayResult(REGCLASSOID, CurrentMemoryContext, false);
    ArrayBuildState* keys_ = initArrayResult(NAMEOID, CurrentMemoryContext, false);
    ArrayBuildState* advice_ = initArrayResult(TEXTOID, CurrentMemoryContext, false);
};

bool may_describe(Oid table) {
    bool missing = false;
    return pg_class_aclcheck_ext(table, GetUserId(), ACL_INSERT, &missing) == ACLCHECK_OK ||
           (!missing &&
            pg_attribute_aclcheck_all(table, GetUserId(), ACL_INSERT, ACLMASK_ANY) == ACLCHECK_OK);
}

}  // namespace
}  // namespace seqcache::views

SEQCACHE_FUNCTION(seqcache_describe_table) {
    using namespace seqcache::views;
    const Oid oid = PG_GETARG_OID(0);
    Relation table = may_describe(oid) ? try_table_open(oid, AccessShareLock) : nullptr;
    if (table == nullptr) PG_RETURN_NULL();
    std::array<Datum, 5> values = Description(table).columns();
    table_close(table, AccessShareLock);

    TupleDesc columns = nullptr;
    get_call_result_type(fcinfo, nullptr, &columns);
    std::array<bool, 5> nulls{};
    return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values.data(), nulls.data()));
}
