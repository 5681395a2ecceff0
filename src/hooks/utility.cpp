#include "hooks/utility.h"

#include "hooks/copy.h"

namespace seqcache::hooks {
namespace {

ProcessUtility_hook_type next_utility = nullptr;

void process_utility(PlannedStmt* planned, const char* text, bool read_only_tree,
                     ProcessUtilityContext context, ParamListInfo parameters,
                     QueryEnvironment* environment, DestReceiver* receiver,
                     QueryCompletion* completion) {
    const Node* statement = planned->utilityStmt;
    const auto* copy = reinterpret_cast<const CopyStmt*>(statement);
    if (IsA(statement, CopyStmt) && copy->is_from) {
        if (const std::optional<uint64> rows = try_copy(copy, text)) {
            if (completion != nullptr) SetQueryCompletion(completion, CMDTAG_COPY, *rows);
            CommandCounterIncrement();
            return;
        }
    }
    next_utility(planned, text, read_only_tree, context, parameters, environment, receiver,
                 completion);
}

}  // namespace

void install_utility_hook() {
    if (ProcessUtility_hook != nullptr) leave_copy_to_earlier_hook();
    next_utility = ProcessUtility_hook != nullptr ? ProcessUtility_hook : standard_ProcessUtility;
    ProcessUtility_hook = process_utility;
}

}  // namespace seqcache::hooks
