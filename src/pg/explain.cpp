#include "pg/explain.h"

namespace seqcache::pg {

#if PG_VERSION_NUM >= 180000

void add_explain_option(const char* (*describe)(PlanState*)) {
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
        if (const char* text = describe_node(node)) ExplainPropertyText("Seqcache", text, state);
    };
}

#else

void add_explain_option(const char* (* /*describe*/)(PlanState*)) {}

#endif

}  // namespace seqcache::pg
