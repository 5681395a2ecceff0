// Finds the sequences that a column's default draws from, also inside the functions that it calls.
// Expressions and function bodies are only read, never planned or run.
#include "health/bounds.h"
#include "health/source_text.h"
#include "pg/catalog.h"
#include "pg/reading.h"
#include "sequence/functions.h"

namespace seqcache::health {
namespace {

// How a value gets into the column.
struct ValuePath {
    bool verbatim = false;  // the column stores it as it is
    Bounds casts;           // what the types on the way can hold

    ValuePath through(Oid type, int32 modifier) const {
        if (const std::optional<Bounds> bounds = bounds_of(type, modifier)) {
            return {verbatim, casts.within(*bounds)};
        }
        return {verbatim && (type == TEXTOID || type == VARCHAROID) && modifier < 0, casts};
    }
};

struct Draw {
    Oid sequence;  // invalid if it is chosen at run time
    ValuePath value_path;
};

// The operand of a cast that only the server's own code performs, else null.
Node* cast_operand(Node* node) {
    void* operand = nullptr;
    if (IsA(node, RelabelType)) {
        operand = castNode(RelabelType, node)->arg;
    } else if (IsA(node, CoerceToDomain)) {
        operand = castNode(CoerceToDomain, node)->arg;
    } else if (IsA(node, CoerceViaIO)) {
        operand = castNode(CoerceViaIO, node)->arg;
    } else if (IsA(node, FuncExpr)) {
        const FuncExpr* call = castNode(FuncExpr, node);
        if (call->funcid < FirstNormalObjectId && (call->funcformat == COERCE_IMPLICIT_CAST ||
                                                   call->funcformat == COERCE_EXPLICIT_CAST)) {
            operand = linitial(call->args);
        }
    }
    return static_cast<Node*>(operand);
}

const Const* constant_in(Node* node) {
    while (Node* operand = cast_operand(node)) node = operand;
    return IsA(node, Const) ? castNode(Const, node) : nullptr;
}

// The value of a function with a SQL-standard body, if its last statement only computes one.
Node* result_of(Node* body) {
    while (body != nullptr && IsA(body, List))
        body = static_cast<Node*>(llast(castNode(List, body)));
    if (body == nullptr || !IsA(body, Query)) return nullptr;
    const Query* query = castNode(Query, body);
    if (query->commandType != CMD_SELECT || list_length(query->targetList) != 1) return nullptr;
    return reinterpret_cast<Node*>(linitial_node(TargetEntry, query->targetList)->expr);
}

// The schemas in a function's SET search_path, if it has that clause.
std::optional<List*> search_path_of(HeapTuple function) {
    constexpr const char* kPrefix = "search_path=";
    bool is_null = false;
    const Datum settings = SysCacheGetAttr(PROCOID, function, Anum_pg_proc_proconfig, &is_null);
    if (is_null) return std::nullopt;
    ArrayIterator each = array_create_iterator(DatumGetArrayTypeP(settings), 0, nullptr);
    for (Datum element = 0; array_iterate(each, &element, &is_null);) {
        char* setting = TextDatumGetCString(element);
        List* names = NIL;
        if (strncmp(setting, kPrefix, strlen(kPrefix)) != 0 ||
            !SplitIdentifierString(setting + strlen(kPrefix), ',', &names)) {
            continue;
        }
        List* schemas = NIL;
        for (const char* name : pg::Each<char>(names)) {
            schemas = lappend_oid(schemas, get_namespace_oid(name, true));
        }
        return schemas;
    }
    return std::nullopt;
}

// The sequence of this name, if just one schema has one.
Oid only_sequence_named(const char* name) {
    Relation classes = table_open(RelationRelationId, AccessShareLock);
    ScanKeyData key;
    ScanKeyInit(&key, Anum_pg_class_relname, BTEqualStrategyNumber, F_NAMEEQ,
                CStringGetDatum(name));
    SysScanDesc scan = systable_beginscan(classes, ClassNameNspIndexId, true, nullptr, 1, &key);
    Oid sequence = InvalidOid;
    int count = 0;
    for (HeapTuple tuple = nullptr; count < 2 && (tuple = systable_getnext(scan)) != nullptr;) {
        const auto* row = pg::row_of<Form_pg_class>(tuple);
        if (row->relkind != RELKIND_SEQUENCE || row->relpersistence == RELPERSISTENCE_TEMP)
            continue;
        sequence = ++count == 1 ? row->oid : InvalidOid;
    }
    systable_endscan(scan);
    table_close(classes, AccessShareLock);
    return sequence;
}

class DrawFinder {
  public:
    explicit DrawFinder(Oid table_schema) : table_schema_(table_schema) {}

    const pg::Vector<Draw>& in_default(Node* expression) {
        in_tree(expression, {expression, {true, {}}, table_schema_, InvalidOid, 0, {}});
        // One body at a time: each may be as deep as the stack allows, and anyone can write one.
        while (!bodies_.empty()) {
            const Body body = bodies_[bodies_.size() - 1];
            bodies_.resize(bodies_.size() - 1);
            in_body(body.function, body.scope);
        }
        return draws_;
    }

  private:
    static constexpr int kDeepestCall = 8;

    // The default, or the body of a function that it leads to.
    struct Scope {
        Node* result;          // the node that gives its value
        ValuePath value_path;  // that this value takes
        Oid schema;            // of the function
        Oid passed;            // a sequence among the function's arguments
        int depth;
        std::optional<List*> search_path;  // as set by the function or one of its callers
    };

    struct Body {
        HeapTuple function;
        Scope scope;
    };

    struct WalkState {
        DrawFinder* finder;
        Scope scope;
    };

    // Unless a function sets the search path, a name in a string follows that of whoever inserts.
    // The schemas of the table and the function, and then public, stand in for it. Last of all,
    // `find` is called without a schema: the name must be on a path that is not known here.
    template <typename Find>
    void look_up(const char* text, const Scope& scope, Find find) const {
        List* parts = NIL;
        if (!SplitIdentifierString(pstrdup(text), '.', &parts) || parts == NIL) return;
        const auto* name = static_cast<char*>(llast(parts));
        if (list_length(parts) > 1) {
            find(name,
                 get_namespace_oid(static_cast<char*>(list_nth(parts, parts->length - 2)), true));
            return;
        }
        if (find(name, Oid{PG_CATALOG_NAMESPACE})) return;
        if (scope.search_path) {
            for (int i = 0; i < list_length(*scope.search_path); i++) {
                if (find(name, list_nth_oid(*scope.search_path, i))) return;
            }
        } else {
            for (const Oid schema :
                 {table_schema_, scope.schema, get_namespace_oid("public", true)}) {
                if (find(name, schema)) return;
            }
        }
        find(name, std::nullopt);
    }

    static Oid if_sequence(Oid relation) {
        return get_rel_relkind(relation) == RELKIND_SEQUENCE ? relation : InvalidOid;
    }

    Oid sequence_named(const char* text, const Scope& scope) const {
        Oid sequence = InvalidOid;
        if (text == nullptr) return sequence;
        look_up(text, scope, [&](const char* name, std::optional<Oid> schema) {
            sequence =
                schema ? if_sequence(get_relname_relid(name, *schema)) : only_sequence_named(name);
            return OidIsValid(sequence);
        });
        return sequence;
    }

    Oid sequence_among(const List* arguments, const Scope& scope) const {
        for (Node* argument : pg::Each<Node>(arguments)) {
            const Const* constant = constant_in(argument);
            if (constant == nullptr || constant->constisnull) continue;
            Oid sequence = InvalidOid;
            if (constant->consttype == REGCLASSOID) {
                sequence = if_sequence(DatumGetObjectId(constant->constvalue));
            } else if (constant->consttype == TEXTOID || constant->consttype == VARCHAROID) {
                sequence = sequence_named(TextDatumGetCString(constant->constvalue), scope);
            }
            if (OidIsValid(sequence)) return sequence;
        }
        return InvalidOid;
    }

    void in_tree(Node* tree, Scope scope) {
        while (Node* operand = scope.result != nullptr ? cast_operand(scope.result) : nullptr) {
            scope.value_path =
                scope.value_path.through(exprType(scope.result), exprTypmod(scope.result));
            scope.result = operand;
        }
        WalkState walk{this, scope};
        visit(tree, &walk);
    }

    static bool visit(Node* node, void* context) {
        if (node == nullptr) return false;
        CHECK_FOR_INTERRUPTS();
        if (IsA(node, Query)) return pg::walk_query(castNode(Query, node), visit, context);
        const auto& [finder, scope] = *static_cast<WalkState*>(context);
        const ValuePath value_path = node == scope.result ? scope.value_path : ValuePath{};
        if (IsA(node, FuncExpr)) {
            const FuncExpr* call = castNode(FuncExpr, node);
            if (call->funcid == F_NEXTVAL || call->funcid >= FirstNormalObjectId) {
                finder->in_call(call->funcid, finder->sequence_among(call->args, scope), value_path,
                                scope);
            }
        } else if (IsA(node, OpExpr)) {
            finder->in_call(castNode(OpExpr, node)->opfuncid, InvalidOid, value_path, scope);
        }
        return pg::walk_children(node, visit, context);
    }

    void in_call(Oid function, Oid named, ValuePath value_path, const Scope& caller) {
        if (function < FirstNormalObjectId && function != F_NEXTVAL) return;
        HeapTuple tuple = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(function));
        if (!HeapTupleIsValid(tuple)) return;
        const auto* row = pg::row_of<Form_pg_proc>(tuple);
        const Oid passed = OidIsValid(named) ? named : caller.passed;
        if (sequence::is_nextval(function)) {
            draws_.push_back({passed, value_path});
        } else if (row->prolang == ClanguageId || row->prolang == INTERNALlanguageId) {
            // Compiled code cannot be read. It may draw if it is handed a sequence or makes
            // numbers.
            const bool makes_numbers =
                row->provolatile == PROVOLATILE_VOLATILE && bounds_of(row->prorettype, -1);
            if ((OidIsValid(named) || makes_numbers) && !sequence::is_sequence_function(function)) {
                draws_.push_back({named, {}});
            }
        } else if (caller.depth == kDeepestCall) {
            draws_.push_back({passed, {}});
        } else if (is_new({function, passed})) {
            bodies_.push_back({tuple,
                               {nullptr, value_path.through(row->prorettype, -1), row->pronamespace,
                                passed, caller.depth + 1, caller.search_path}});
        }
    }

    void in_body(HeapTuple function, Scope scope) {
        if (const std::optional<List*> path = search_path_of(function)) scope.search_path = path;
        bool is_null = false;
        const Datum tree = SysCacheGetAttr(PROCOID, function, Anum_pg_proc_prosqlbody, &is_null);
        if (!is_null) {
            auto* body = static_cast<Node*>(stringToNode(TextDatumGetCString(tree)));
            scope.result = result_of(body);
            in_tree(body, scope);
            return;
        }
        const char* source =
            TextDatumGetCString(SysCacheGetAttr(PROCOID, function, Anum_pg_proc_prosrc, &is_null));
        const Oid language = pg::row_of<Form_pg_proc>(function)->prolang;
        const char* language_name = get_language_name(language, true);
        const bool is_readable =
            language == SQLlanguageId ||
            (language_name != nullptr && strcmp(language_name, "plpgsql") == 0);
        const SourceText text =
            is_readable ? read_source(source) : SourceText{{}, mentions_nextval(source)};
        if (text.may_draw) draws_.push_back({scope.passed, {}});
        for (const TextCall& call : text.calls) in_text_call(call, scope);
    }

    // Without the types of the arguments, every function of that name may be the one.
    void in_text_call(const TextCall& call, const Scope& scope) {
        CHECK_FOR_INTERRUPTS();
        const ValuePath value_path{scope.value_path.verbatim && call.returned,
                                   scope.value_path.casts.within(call.casts)};
        pg::Vector<Oid> functions;
        look_up(call.function, scope, [&](const char* name, std::optional<Oid> schema) {
            CatCList* namesakes = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
            for (int i = 0; i < namesakes->n_members; i++) {
                const auto* row = pg::row_of<Form_pg_proc>(&namesakes->members[i]->tuple);
                if (!schema || row->pronamespace == schema) functions.push_back(row->oid);
            }
            ReleaseSysCacheList(namesakes);
            return !functions.empty();
        });
        for (const Oid function : functions) {
            in_call(function, sequence_named(call.literal, scope), value_path, scope);
        }
    }

    struct Call {
        Oid function;
        Oid passed;
    };

    bool is_new(Call call) {
        for (const Call seen : seen_) {
            if (seen.function == call.function && seen.passed == call.passed) return false;
        }
        seen_.push_back(call);
        return true;
    }

    Oid table_schema_;
    pg::Vector<Draw> draws_;
    pg::Vector<Call> seen_;
    pg::Vector<Body> bodies_;  // yet to be read
};
static_assert(std::is_trivially_destructible_v<DrawFinder>);

// Starts the result, and returns the default that is the first argument.
Node* begin(FunctionCallInfo fcinfo) {
    InitMaterializedSRF(fcinfo, 0);
    return static_cast<Node*>(stringToNode(TextDatumGetCString(PG_GETARG_DATUM(0))));
}

void put_row(FunctionCallInfo fcinfo, Datum first, ValuePath value_path) {
    const auto* result = reinterpret_cast<ReturnSetInfo*>(fcinfo->resultinfo);
    std::array values = {first, BoolGetDatum(value_path.verbatim),
                         Int64GetDatum(value_path.casts.lowest),
                         Int64GetDatum(value_path.casts.highest)};
    std::array<bool, values.size()> nulls{};
    tuplestore_putvalues(result->setResult, result->setDesc, values.data(), nulls.data());
}

}  // namespace
}  // namespace seqcache::health

// The sequences that a default names, and how the values of each get into the column.
SEQCACHE_FUNCTION(seqcache_drawn_by) {
    using namespace seqcache::health;
    Node* expression = begin(fcinfo);
    DrawFinder finder(PG_GETARG_OID(1));
    for (const Draw& draw : finder.in_default(expression)) {
        if (OidIsValid(draw.sequence))
            put_row(fcinfo, ObjectIdGetDatum(draw.sequence), draw.value_path);
    }
    return 0;
}

// The ways in which a default leaves room for a sequence that it does not name: it draws from one
// that is chosen at run time, or it is a constant, so that the ids must come from the client.
SEQCACHE_FUNCTION(seqcache_unnamed_draws) {
    using namespace seqcache::health;
    Node* expression = begin(fcinfo);
    if (expression != nullptr && constant_in(expression) != nullptr) {
        put_row(fcinfo, BoolGetDatum(true), {true, {}});
    }
    DrawFinder finder(PG_GETARG_OID(1));
    for (const Draw& draw : finder.in_default(expression)) {
        if (!OidIsValid(draw.sequence)) put_row(fcinfo, BoolGetDatum(false), draw.value_path);
    }
    return 0;
}
