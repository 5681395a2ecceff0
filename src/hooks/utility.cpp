// A COPY that seqcache runs never reaches the hooks that were set before its own. So it runs none
// if there are any, except pg_stat_statements', which can be told about it.
#include "hooks/utility.h"

#include "eligibility/copy.h"
#include "hooks/copy.h"
#include "hooks/create_table.h"
#include "pg/preload.h"

namespace seqcache::hooks {
namespace {

ProcessUtility_hook_type next_utility = standard_ProcessUtility;
bool is_next_for_statistics = false;

void process_utility(PlannedStmt* planned, const char* text, bool read_only_tree,
                     ProcessUtilityContext context, ParamListInfo parameters,
                     QueryEnvironment* environment, DestReceiver* receiver,
                     QueryCompletion* completion) {
    const auto pass_to = [&](ProcessUtility_hook_type hook) {
        hook(planned, text, read_only_tree, context, parameters, environment, receiver, completion);
    };
    const auto* copy = reinterpret_cast<const CopyStmt*>(planned->utilityStmt);
    if (!IsA(copy, CopyStmt) || !copy->is_from) {
        pass_to(next_utility);
        return;
    }
    const bool keeps_statistics = is_next_for_statistics && !eligibility::check_copy_session();
    auto run = [&] {
        if (const std::optional<uint64> rows = try_copy(copy, text)) {
            if (completion != nullptr) SetQueryCompletion(completion, CMDTAG_COPY, *rows);
            CommandCounterIncrement();
        } else {
            pass_to(keeps_statistics ? standard_ProcessUtility : next_utility);
        }
    };
    if (keeps_statistics) {
        pg::run_with_statistics(
            next_utility, planned, text, context, completion,
            [](void* closure) { (*static_cast<decltype(run)*>(closure))(); }, &run);
    } else {
        run();
    }
}

}  // namespace

void install_utility_hook() {
    if (ProcessUtility_hook_type earlier = pg::set_utility_hook(process_utility)) {
        next_utility = earlier;
        is_next_for_statistics = pg::only_keeps_statistics(earlier);
        if (!is_next_for_statistics) eligibility::leave_copy_to_earlier_hook();
    }
    install_create_table_hook();
}

}  // namespace seqcache::hooks
