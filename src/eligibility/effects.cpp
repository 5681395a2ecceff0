#include "eligibility/effects.h"

#include "eligibility/comparisons.h"
#include "pg/catalog.h"
#include "pg/compat.h"
#include "pg/memory.h"
#include "sequence/functions.h"

namespace seqcache::eligibility {
namespace {

constexpr Effects kUnknown{true};
constexpr Effects kSqlCall{false, true};
constexpr Effects kVaries{false, false, true};
constexpr Effects kSequenceCall{false, false, false, false, false, 1};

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
                   ? kVaries
                   : kUnknown;
    }
    // These are labelled STABLE, but read whole tables, run any domain's constraints, or ask
    // whether anything was written yet.
    constexpr std::array kObservers = {"_to_xml", "pg_input_", "domain_in", "_if_assigned"};
    const bool observes = std::any_of(kObservers.begin(), kObservers.end(),
                                      [name](const char* part) { return strstr(name, part); });
    return observes ? kUnknown : Effects{};
}

// A STABLE or IMMUTABLE label on a SQL or PL function proves nothing: it can call a volatile one.
Effects work_out_function(Oid function) {
    if (sequence::is_sequence_function(function)) return kSequenceCall;
    const pg::FunctionFacts facts = pg::function_facts(function);
    if (facts.built_in) return work_out_built_in(function, facts.volatility);
    if (get_func_prokind(function) != PROKIND_FUNCTION) return kUnknown;
    if (!facts.compiled) return facts.in_sql ? kSqlCall : kUnknown;
    if (facts.volatility == PROVOLATILE_IMMUTABLE) return {};
    // From uuid-ossp and pgcrypto.
    return is_among(pg::c_symbol(function), {"uuid_generate_v1", "uuid_generate_v1mc",
                                             "uuid_generate_v4", "pg_random_uuid"})
               ? kVaries
               : kUnknown;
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
        effects.add(effects_of_stored(row, CONSTROID, Anum_pg_constraint_conbin));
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
            if (!pg::function_facts(input).compiled) return kUnknown;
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
    return effects.none() && type_compares_in_c(type) ? Effects{} : kUnknown;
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
        // Called by name, these take any type's OID.
        case F_ARRAY_IN:
        case F_RECORD_IN:
        case F_RANGE_IN:
        case F_MULTIRANGE_IN:
            return kUnknown;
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
        effects.unknown |= !operator_runs_c(call->opno);
    } else if (IsA(node, ScalarArrayOpExpr)) {
        effects.unknown |= !operator_runs_c(reinterpret_cast<const ScalarArrayOpExpr*>(node)->opno);
    } else if (IsA(node, RowCompareExpr)) {
        const List* operators = reinterpret_cast<const RowCompareExpr*>(node)->opnos;
        for (int i = 0; i < list_length(operators); i++) {
            effects.unknown |= !operator_runs_c(list_nth_oid(operators, i));
        }
    }
}

bool add_node(Node* node, void* context) {
    if (node == nullptr) return false;
    auto* effects = static_cast<Effects*>(context);
    // Long VALUES lists hold little else.
    if (IsA(node, Const) && reinterpret_cast<Const*>(node)->consttype < FirstNormalObjectId) {
        effects->unknown |= hides_types(reinterpret_cast<Const*>(node)->consttype);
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
            effects->unknown |=
                parameter->paramkind == PARAM_EXTERN && hides_types(parameter->paramtype);
            return false;
        }
        case T_SortGroupClause:
            effects->unknown |= !operator_runs_c(reinterpret_cast<SortGroupClause*>(node)->eqop);
            return false;
        case T_SubPlan:
            effects->subquery = true;
            effects->subplans |= subplan_bit(reinterpret_cast<SubPlan*>(node)->plan_id);
            break;
        case T_NextValueExpr:
            effects->sequence_calls++;
            break;
        case T_RangeTblFunction: {
            const List* types = reinterpret_cast<RangeTblFunction*>(node)->funccoltypes;
            for (int i = 0; i < list_length(types); i++) {
                effects->add(effects_of_type(list_nth_oid(types, i)));
            }
            break;
        }
        default:
            check_functions_in_node(node, add_function, effects);
            add_callees(node, *effects);
    }
    return pg::walk_children(node, add_node, effects);
}

}  // namespace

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
    known.store(type, kUnknown, epoch);
    const Effects effects = work_out_type(type);
    known.store(type, effects, epoch);
    return effects;
}

}  // namespace seqcache::eligibility
