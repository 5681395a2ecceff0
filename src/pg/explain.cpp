#include "pg/explain.h"

namespace seqcache::pg {

#if PG_VERSION_NUM >= 180000

void add_explain_option(const char* (*describe)(PlanState*, PlanState*)) {
    static const int id = GetExplainExtensionId("seqcache");
    static const auto next_hook = explain_per_node_hook;
    static const auto describe_node = describe;

    // Any state that is not null means that the option is on.
    RegisterExtensionExplainOption(
        "seqcache", [](ExplainState* state, DefElem* option, ParseState*) {
            SetExplainExtensionState(state, id, defGetBoolean(option) ? state : nullptr);
        });
    explain_per_node_hook = [](PlanState* node, List* ancestors, const char* relationship,
                               const char* name, ExplainState* state) {
        if (next_hook != nullptr) next_hook(node, ancestors, relationship, name, state);
        if (GetExplainExtensionState(state, id) == nullptr) return;
        // The top node is shown first.
        static PlanState* top = nullptr;
        if (ancestors == NIL) top = node;
        if (const char* text = describe_node(node, top))
            ExplainPropertyText("Seqcache", text, state);
    };
}

#else

void add_explain_option(const char* (* /*describe*/)(PlanState*, PlanState*)) {}

#endif

}  // namespace seqcache::pg
