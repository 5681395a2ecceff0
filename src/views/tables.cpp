// One row of seqcache.tables. It is worked out from the catalogs, and runs no code that users
// wrote.
#include "advice/implied.h"
#include "advice/remainder.h"
#include "advice/wording.h"
#include "eligibility/causes.h"
#include "eligibility/copy.h"
#include "eligibility/effects.h"
#include "settings/settings.h"

namespace seqcache::views {
namespace {

namespace causes = eligibility::causes;
using eligibility::Cause;
using eligibility::Place;

class Description {
  public:
    explicit Description(Relation table) : table_(table) {
        describe_batching();
        const advice::Remainder remainder(table, eligibility::kInserts,
                                          advice::Remainder::Asker::View);
        for (const char* note : remainder.notes) append(advice_, CStringGetTextDatum(note));
        for (const Oid index : remainder.fast_indexes) append(indexes_, ObjectIdGetDatum(index));
        for (const char* key : remainder.probed_keys) {
            append(keys_, DirectFunctionCall1(namein, CStringGetDatum(key)));
        }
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

    // Returns whether there is no cause.
    bool allows(const char* commands, const std::optional<Cause>& cause) {
        if (!cause) return true;
        // To analyse a function's body can run users' code, and lock the tables that it names.
        const bool may_be_inlined = cause == Decline::SqlFunction;
        is_ruled_out_ |= !may_be_inlined;
        const char* text = advice::in_words(
            may_be_inlined ? causes::kUnseenBody.at(cause->place, cause->code) : *cause,
            RelationGetRelid(table_));
        append(advice_, CStringGetTextDatum(psprintf("%s: %s", commands, text)));
        return false;
    }

    static std::optional<Cause> check_column(const advice::Implied& column) {
        const Place place = column.place;
        const Oid type = get_atttype(place.table, static_cast<AttrNumber>(place.id));
        const std::optional<Cause> cause = check_for_user_code(
            eligibility::effects_of_type(type), {Place::Kind::Column, place.table, place.id});
        return cause ? cause
                     : unless_inlined(eligibility::check_for_user_code,
                                      eligibility::effects_of(column.expression), place);
    }

    // Assumes a statement that leaves every column with a default to that default.
    void describe_batching() {
        constexpr const char* kBoth = "INSERT and COPY";
        const eligibility::TableFacts facts = eligibility::tree_facts(table_);
        bool allowed = allows(kBoth, facts.decline);
        for (const advice::Implied& column : advice::defaults_of(table_)) {
            allowed &= allows(kBoth, check_column(column));
        }
        const bool stops_both = is_ruled_out_;
        insert_batched_ = allowed;
        for (const Cause& cause : advice::check_insert_policies(table_)) {
            insert_batched_ = allows("INSERT", cause);
        }
        if (stops_both) return;

        if (!is_on(settings.batch_insert)) {
            insert_batched_ = allows("INSERT", causes::kInsertOff);
        }
        copy_batched_ = allows("COPY", eligibility::check_row_security(table_)) &&
                        allows("COPY", eligibility::check_copy_session()) && !facts.decline &&
                        allows("COPY", eligibility::check_copy_target(table_, facts)) && allowed;
    }

    Relation table_;
    bool is_ruled_out_ = false;  // by a cause so far that no inlining can remove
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
