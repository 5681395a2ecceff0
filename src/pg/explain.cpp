#include "pg/explain.h"

#include "pg/memory.h"

namespace seqcache::pg {

#if PG_VERSION_NUM >= 180000

void add_explain_option(Explanation (*describe)(PlanState*, PlanState*)) {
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
        const Explanation shown = describe_node(node, top);
        if (shown.verdict != nullptr) ExplainPropertyText("Seqcache", shown.verdict, state);
        if (state->format == EXPLAIN_FORMAT_TEXT) {
            for (const char* note : Each<char>(shown.notes)) {
                ExplainPropertyText("Seqcache Note", note, state);
            }
        } else if (shown.notes != NIL) {
            ExplainPropertyList("Seqcache Notes", shown.notes, state);
        }
    };
}

#else

void add_explain_option(Explanation (* /*describe*/)(PlanState*, PlanState*)) {}

#endif

}  // namespace seqcache::pg
