#include "eligibility/effects.h"

#include "eligibility/causes.h"
#include "eligibility/comparisons.h"
#include "pg/catalog.h"
#include "pg/compat.h"
#include "pg/memory.h"
#include "sequence/functions.h"

namespace seqcache::eligibility {
namespace {

using Route = Code::Route;

constexpr Code kRecord{Route::Record};

Effects unknown(Code code) {
    Effects effects;
    effects.add(code);
    return effects;
}

Effects unknown_call(Oid function) { return unknown({Route::Call, function}); }

Effects sql_call(Oid function) {
    Effects effects;
    effects.sql_call = {Route::Call, function};
    return effects;
}

Effects varying_call(Oid function) {
    Effects effects;
    effects.changing = {Route::Call, function};
    effects.varies = true;
    return effects;
}

Effects sequence_call(Oid function) {
    Effects effects;
    effects.changing = {Route::Call, function};
    effects.sequence_calls = 1;
    return effects;
}

// What a type runs has no expression to stand in, so any effect of it is unknown code.
Code as_part_of(Route route, Oid object, const Effects& effects) {
    const Code code = effects.gravest();
    return code.is_call() ? Code{route, code.function, object} : code;
}

bool is_among(const char* name, std::initializer_list<const char*> names) {
    return name != nullptr && std::any_of(names.begin(), names.end(), [name](const char* other) {
               return strcmp(name, other) == 0;
           });
}

Effects work_out_built_in(Oid function, char volatility) {
    const char* name = get_func_name(function);
    if (volatility == PROVOLATILE_VOLATILE) {
        return is_among(name, {"random", "random_normal", "clock_timestamp", "timeofday",
                               "gen_random_uuid", "uuidv4", "uuidv7"})
                   ? varying_call(function)
                   : unknown_call(function);
    }
    // These are labelled STABLE, but read whole tables, run any domain's constraints, or ask
    // whether anything was written yet.
    constexpr std::array kObservers = {"_to_xml", "pg_input_", "domain_in", "_if_assigned"};
    const bool observes = std::any_of(kObservers.begin(), kObservers.end(),
                                      [name](const char* part) { return strstr(name, part); });
    return observes ? unknown_call(function) : Effects{};
}

// A STABLE or IMMUTABLE label on a SQL or PL function proves nothing: it can call a volatile one.
Effects work_out_function(Oid function) {
    if (sequence::is_sequence_function(function)) return sequence_call(function);
    const pg::FunctionFacts facts = pg::function_facts(function);
    if (facts.built_in) return work_out_built_in(function, facts.volatility);
    if (get_func_prokind(function) != PROKIND_FUNCTION) return unknown_call(function);
    if (!facts.compiled) return facts.in_sql ? sql_call(function) : unknown_call(function);
    if (facts.volatility == PROVOLATILE_IMMUTABLE) return {};
    // From uuid-ossp and pgcrypto.
    return is_among(pg::c_symbol(function),
                    {"uuid_generate_v1", "uuid_generate_v1mc", "uuid_generate_v4", "pg_random_uuid",
                     "pg_random_bytes"})
               ? varying_call(function)
               : unknown_call(function);
}

bool add_function(Oid function, void* effects) {
    static pg::CatalogCache<Effects> known("seqcache function effects");
    static_cast<Effects*>(effects)->add(
        known.get(function, [function] { return work_out_function(function); }));
    return false;
}

Effects effects_of_constraints(Oid domain) {
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_constraint_contypid, BTEqualStrategyNumber, F_OIDEQ,
                ObjectIdGetDatum(domain));
    Relation catalog = table_open(ConstraintRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, ConstraintTypidIndexId, true, nullptr, 1, &key);
    Effects effects;
    while (HeapTuple row = systable_getnext(scan)) {
        effects.add(as_part_of(Route::Constraint, pg::row_of<Form_pg_constraint>(row)->oid,
                               effects_of_stored(row, CONSTROID, Anum_pg_constraint_conbin)));
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);
    return effects;
}

Effects effects_of_parts(Oid type) {
    Effects effects;
    switch (get_typtype(type)) {
        case TYPTYPE_DOMAIN: {
            HeapTuple row = pg::catalog_entry(TYPEOID, type);
            effects = effects_of_type(pg::row_of<Form_pg_type>(row)->typbasetype);
            ReleaseSysCache(row);
            effects.add(effects_of_constraints(type));
            return effects;
        }
        case TYPTYPE_COMPOSITE: {
            TupleDesc fields = lookup_rowtype_tupdesc(type, -1);
            for (int i = 0; i < fields->natts; i++) {
                effects.add(effects_of_type(TupleDescAttr(fields, i)->atttypid));
            }
            ReleaseTupleDesc(fields);
            return effects;
        }
        case TYPTYPE_RANGE:
            return effects_of_type(get_range_subtype(type));
        case TYPTYPE_MULTIRANGE:
            return effects_of_type(get_multirange_range(type));
        default: {
            Oid input = InvalidOid;
            Oid parameter = InvalidOid;
            getTypeInputInfo(type, &input, &parameter);
            if (!pg::function_facts(input).compiled) return unknown_call(input);
            return effects_of_type(get_element_type(type));
        }
    }
}

Effects effects_of_cast(Oid from, Oid to) {
    Effects effects;
    Oid function = InvalidOid;
    if (find_coercion_pathway(to, from, COERCION_EXPLICIT, &function) == COERCION_PATH_FUNC) {
        add_function(function, &effects);
    }
    return effects;
}

Effects work_out_type(Oid type) {
    check_stack_depth();
    Effects effects = effects_of_parts(type);
    effects.add(effects_of_cast(type, JSONOID));
    return unknown(effects.none() ? user_code_comparing(type)
                                  : as_part_of(Route::Type, type, effects));
}

// What a built-in function reaches through its arguments, which no node of the expression shows.
Effects hidden_effects(Oid function, const List* arguments) {
    Effects effects;
    switch (function) {
        case F_QUOTE_LITERAL_ANYELEMENT:
        case F_QUOTE_NULLABLE_ANYELEMENT:
        case F_ANYTEXTCAT:
        case F_TEXTANYCAT:
            for (const Node* argument : pg::Each<Node>(arguments)) {
                effects.add(effects_of_cast(exprType(argument), TEXTOID));
            }
            return effects;
        // Called by name, these take the OID of any type, or of a table with any hash function.
        // The first also locks that table once in a statement, so it must not be kept compiled.
        case F_SATISFIES_HASH_PARTITION:
        case F_ARRAY_IN:
        case F_RECORD_IN:
        case F_RANGE_IN:
        case F_MULTIRANGE_IN:
            return unknown_call(function);
        default:
            return effects;
    }
}

// A record from outside the statement may have fields of any type.
bool hides_types(Oid type) { return type == RECORDOID || type == RECORDARRAYOID; }

// Whether a node can bring a type into an expression that none of its children has.
bool introduces_type(const Node* node) {
    switch (nodeTag(node)) {
        case T_Var:
        case T_Const:
        case T_Param:
        case T_FuncExpr:
        case T_OpExpr:
        case T_RowExpr:
        case T_RelabelType:
        case T_CoerceViaIO:
        case T_CoerceToDomain:
        case T_ArrayCoerceExpr:
        case T_ConvertRowtypeExpr:
            return true;
        default:
            return pg::is_json_expression(node);
    }
}

// Adds what a call runs besides the function that it names.
void add_callees(const Node* node, Effects& effects) {
    if (IsA(node, FuncExpr)) {
        const auto* call = reinterpret_cast<const FuncExpr*>(node);
        effects.add(hidden_effects(call->funcid, call->args));
    } else if (IsA(node, OpExpr)) {
        const auto* call = reinterpret_cast<const OpExpr*>(node);
        effects.add(hidden_effects(call->opfuncid, call->args));
        effects.add(user_code_of_operator(call->opno));
    } else if (IsA(node, ScalarArrayOpExpr)) {
        effects.add(user_code_of_operator(reinterpret_cast<const ScalarArrayOpExpr*>(node)->opno));
    } else if (IsA(node, RowCompareExpr)) {
        const List* operators = reinterpret_cast<const RowCompareExpr*>(node)->opnos;
        for (int i = 0; i < list_length(operators); i++) {
            effects.add(user_code_of_operator(list_nth_oid(operators, i)));
        }
    }
}

// Leans on stringToNode, which gives an expression from the catalogs no place in any text.
void add_calls(Node* node, Effects& effects) {
    Effects calls;
    check_functions_in_node(node, add_function, &calls);
    if (!calls.none()) {
        for (Code* code : {&calls.unknown, &calls.sql_call, &calls.changing}) {
            if (*code && exprLocation(node) >= 0) code->route = Route::WrittenCall;
        }
        effects.add(calls);
    }
    add_callees(node, effects);
}

bool add_node(Node* node, void* context) {
    if (node == nullptr) return false;
    auto* effects = static_cast<Effects*>(context);
    // Long VALUES lists hold little else.
    if (IsA(node, Const) && reinterpret_cast<Const*>(node)->consttype < FirstNormalObjectId) {
        if (hides_types(reinterpret_cast<Const*>(node)->consttype)) effects->add(kRecord);
        return false;
    }
    if (introduces_type(node)) effects->add(effects_of_type(exprType(node)));
    switch (nodeTag(node)) {
        case T_Var: {
            const AttrNumber column = reinterpret_cast<Var*>(node)->varattno;
            effects->header_fields |=
                column <= MinTransactionIdAttributeNumber && column >= MaxCommandIdAttributeNumber;
            return false;
        }
        case T_List:
            for (Node* item : pg::Each<Node>(reinterpret_cast<List*>(node)))
                add_node(item, effects);
            return false;
        case T_Param: {
            const auto* parameter = reinterpret_cast<Param*>(node);
            effects->subquery |= parameter->paramkind == PARAM_EXEC;
            if (parameter->paramkind == PARAM_EXTERN && hides_types(parameter->paramtype)) {
                effects->add(kRecord);
            }
            return false;
        }
        case T_SortGroupClause:
            effects->add(user_code_of_operator(reinterpret_cast<SortGroupClause*>(node)->eqop));
            return false;
        case T_SubPlan:
            effects->subquery = true;
            effects->subplans |= subplan_bit(reinterpret_cast<SubPlan*>(node)->plan_id);
            break;
        case T_NextValueExpr:
            effects->add(sequence_call(F_NEXTVAL));
            break;
        case T_RangeTblFunction: {
            const List* types = reinterpret_cast<RangeTblFunction*>(node)->funccoltypes;
            for (int i = 0; i < list_length(types); i++) {
                effects->add(effects_of_type(list_nth_oid(types, i)));
            }
            break;
        }
        // Only a policy, as it is stored, has one.
        case T_Query:
            return pg::walk_children(reinterpret_cast<Query*>(node), add_node, effects);
        default:
            add_calls(node, *effects);
    }
    return pg::walk_children(node, add_node, effects);
}

}  // namespace

std::optional<Cause> check_for_user_code(const Effects& effects, Place place) {
    if (!effects.runs_user_code()) return std::nullopt;
    return causes::kUserCode.at(place, effects.gravest());
}

std::optional<Cause> check_for_any(const Effects& effects, Place place) {
    if (effects.none() || effects.runs_user_code()) return check_for_user_code(effects, place);
    return causes::kChangingResult.at(place, effects.changing);
}

std::optional<Cause> unless_inlined(std::optional<Cause> (*check)(const Effects&, Place),
                                    Effects effects, Place place) {
    const Code call = std::exchange(effects.sql_call, {});
    const std::optional<Cause> cause = check(effects, place);
    return cause || !call ? cause : causes::kSqlFunction.at(place, call);
}

Effects effects_of(const void* expression) {
    Effects effects;
    add_node(static_cast<Node*>(const_cast<void*>(expression)), &effects);
    return effects;
}

Effects effects_of_stored(HeapTuple row, int cache, AttrNumber field) {
    bool is_null = false;
    const Datum tree = SysCacheGetAttr(cache, row, field, &is_null);
    return is_null ? Effects{} : effects_of(stringToNode(TextDatumGetCString(tree)));
}

Effects effects_of_type(Oid type) {
    static pg::CatalogCache<Effects> known("seqcache type effects");
    if (type < FirstNormalObjectId && !has_no_built_in_order(type)) return {};
    if (const std::optional<Effects> effects = known.find(type)) return *effects;
    // A constraint can mention its own domain, and then finds this.
    const uint64 epoch = pg::catalog_epoch;
    known.store(type, unknown({Route::Type, InvalidOid, type}), epoch);
    const Effects effects = work_out_type(type);
    known.store(type, effects, epoch);
    return effects;
}

}  // namespace seqcache::eligibility
