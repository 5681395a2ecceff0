#include "advice/wording.h"

#include "pg/catalog.h"
#include "pg/preload.h"
#include "settings/settings.h"

namespace seqcache::advice {
namespace {

using eligibility::Code;
using eligibility::Place;
using Kind = Place::Kind;

const char* quoted(const char* name) { return name != nullptr ? quote_identifier(name) : "???"; }

const char* name_of_relation(Oid relation) {
    return DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(relation)));
}

// A catalog of things that belong to a table, with an index that begins with that table.
struct Catalog {
    Oid relation;
    Oid index;
    AttrNumber table_field;
    AttrNumber name_field;
};

constexpr Catalog kConstraints{ConstraintRelationId, ConstraintRelidTypidNameIndexId,
                               Anum_pg_constraint_conrelid, Anum_pg_constraint_conname};
constexpr Catalog kPolicies{PolicyRelationId, PolicyPolrelidPolnameIndexId, Anum_pg_policy_polrelid,
                            Anum_pg_policy_polname};
constexpr Catalog kTriggers{TriggerRelationId, TriggerRelidNameIndexId, Anum_pg_trigger_tgrelid,
                            Anum_pg_trigger_tgname};

const char* name_in(Catalog where, Place place) {
    ScanKeyData key;
    ScanKeyInit(&key, where.table_field, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(place.table));
    Relation catalog = table_open(where.relation, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, where.index, true, nullptr, 1, &key);
    const char* found = nullptr;
    while (HeapTuple row = systable_getnext(scan)) {
        bool is_null = false;
        const char* name = NameStr(*DatumGetName(
            heap_getattr(row, where.name_field, RelationGetDescr(catalog), &is_null)));
        if (Place::hash_of(name) == place.id) found = pstrdup(name);
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return quoted(found);
}

const char* column_in(Place place) {
    return quoted(get_attname(place.table, static_cast<AttrNumber>(place.id), true));
}

struct Setting {
    const char* name;
    bool value;
};

const char* those_off(std::initializer_list<Setting> all) {
    const char* names = settings.enabled ? nullptr : "seqcache.enabled";
    for (const Setting& setting : all) {
        if (setting.value) continue;
        names = names != nullptr ? psprintf("%s and %s", names, setting.name) : setting.name;
    }
    return names != nullptr ? names : all.begin()->name;
}

// The server shows the list of libraries to few roles.
const char* library_in_words() {
    const char* name =
        has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_SETTINGS) ? pg::earlier_library() : nullptr;
    return name != nullptr ? psprintf("library %s", name) : "another library";
}

const char* place_alone(Place place) {
    switch (place.kind) {
        case Kind::None:
        case Kind::Statement:
            return "the statement";
        case Kind::Indirect:
            return "a view, rule, cast or function that the statement uses";
        case Kind::Relation:
            return relation_in_words(place.table);
        case Kind::PartitionKey:
            return "the partition key";
        case Kind::SomePolicy:
            return "a row-level security policy";
        case Kind::Index:
            return psprintf("index %s", quoted(get_rel_name(place.id)));
        case Kind::ForeignKey:
            return psprintf("foreign key %s", quoted(get_constraint_name(place.id)));
        case Kind::Column:
            return psprintf("column %s", column_in(place));
        case Kind::Default:
            return psprintf("the default of column %s", column_in(place));
        case Kind::GeneratedColumn:
            return psprintf("generated column %s", column_in(place));
        case Kind::Check:
            return psprintf("constraint %s", name_in(kConstraints, place));
        case Kind::Policy:
            return psprintf("policy %s", name_in(kPolicies, place));
        case Kind::Trigger:
            return psprintf("trigger %s", name_in(kTriggers, place));
        case Kind::TriggerCondition:
            return psprintf("the WHEN clause of trigger %s", name_in(kTriggers, place));
        case Kind::InsertSettings:
            return those_off({{"seqcache.batch_insert", settings.batch_insert}});
        case Kind::CopySettings:
            return those_off({{"seqcache.batch_copy", settings.batch_copy}});
        case Kind::WriteSetSettings:
            return those_off({{"seqcache.write_set", settings.write_set},
                              {"seqcache.btree_writes", settings.btree_writes}});
        case Kind::KeySettings:
            return those_off({{"seqcache.foreign_keys", settings.foreign_keys}});
        case Kind::EarlierLibrary:
            return library_in_words();
    }
    pg_unreachable();
}

// What about a function counts against it, with a space after it.
const char* trait_of(HeapTuple tuple) {
    const auto* row = pg::row_of<Form_pg_proc>(tuple);
    if (row->prosecdef) return "SECURITY DEFINER ";
    if (row->prokind == PROKIND_AGGREGATE) return "aggregate ";
    if (row->prokind == PROKIND_WINDOW) return "window ";
    if (row->prolang == SQLlanguageId) return "SQL ";
    if (row->prolang != INTERNALlanguageId && row->prolang != ClanguageId) {
        return psprintf("%s ", quoted(get_language_name(row->prolang, true)));
    }
    if (row->provolatile == PROVOLATILE_VOLATILE) return "volatile ";
    return row->provolatile == PROVOLATILE_STABLE && row->oid >= FirstNormalObjectId ? "stable C "
                                                                                     : "";
}

const char* type_in_words(Oid type) {
    return format_type_extended(type, -1, FORMAT_TYPE_ALLOW_INVALID);
}

const char* domain_constraint_in_words(Oid constraint) {
    HeapTuple tuple = SearchSysCache1(CONSTROID, ObjectIdGetDatum(constraint));
    if (!HeapTupleIsValid(tuple)) return "a domain, whose constraint";
    const auto* row = pg::row_of<Form_pg_constraint>(tuple);
    const char* text = psprintf("domain %s, whose constraint %s", type_in_words(row->contypid),
                                quoted(NameStr(row->conname)));
    ReleaseSysCache(tuple);
    return text;
}

// What follows the place in a sentence.
const char* code_in_words(Code code) {
    const char* function = function_in_words(code.function);
    switch (code.route) {
        case Code::Route::None:
            return "";
        case Code::Route::Call:
        case Code::Route::WrittenCall:
            return psprintf(" calls %s", function);
        case Code::Route::Constraint:
            return psprintf(" uses %s calls %s", domain_constraint_in_words(code.object), function);
        case Code::Route::Type:
            return psprintf(" uses type %s, and through it %s", type_in_words(code.object),
                            OidIsValid(code.function) ? function : "a constraint that uses itself");
        case Code::Route::Operator:
            return psprintf(" uses operator %s, whose family has %s", format_operator(code.object),
                            function);
        case Code::Route::Index:
            return psprintf(" scans %s, whose operator class has %s",
                            relation_in_words(code.object), function);
        case Code::Route::Comparison:
            return psprintf(" has an operator class with %s", function);
        case Code::Route::Record:
            return " takes a record, and so perhaps the code of any type";
    }
    pg_unreachable();
}

}  // namespace

const char* function_in_words(Oid function) {
    HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
    if (!HeapTupleIsValid(tuple)) return "a function";
    const bool has_settings = !heap_attisnull(tuple, Anum_pg_proc_proconfig, nullptr);
    const char* text = psprintf("%sfunction %s%s", trait_of(tuple), format_procedure(function),
                                has_settings ? " with a SET clause" : "");
    ReleaseSysCache(tuple);
    return text;
}

const char* relation_in_words(Oid relation) {
    const char* kind = "table";
    switch (get_rel_relkind(relation)) {
        case '\0':
            return "a table";
        case RELKIND_FOREIGN_TABLE:
            kind = "foreign table";
            break;
        case RELKIND_VIEW:
            kind = "view";
            break;
        case RELKIND_MATVIEW:
            kind = "materialized view";
            break;
        case RELKIND_SEQUENCE:
            kind = "sequence";
            break;
        case RELKIND_INDEX:
        case RELKIND_PARTITIONED_INDEX:
            kind = "index";
            break;
        default:
            if (get_rel_relispartition(relation)) kind = "partition";
    }
    return psprintf("%s %s", kind, name_of_relation(relation));
}

const char* in_words(Place place, Oid subject) {
    const char* text = place_alone(place);
    if (!OidIsValid(place.table) || place.table == subject || place.kind == Kind::Relation)
        return text;
    return psprintf("%s of %s", text, relation_in_words(place.table));
}

const char* in_words(const eligibility::Cause& cause, Oid subject) {
    if (cause.wording == nullptr) return describe(cause.decline);
    const char* gap = strstr(cause.wording, "%s");
    if (gap == nullptr) return cause.wording;
    return psprintf("%.*s%s%s%s", static_cast<int>(gap - cause.wording), cause.wording,
                    in_words(cause.place, subject), cause.code ? code_in_words(cause.code) : "",
                    gap + strlen("%s"));
}

}  // namespace seqcache::advice
