// The hook for planned statements.
#pragma once

namespace seqcache::hooks {

void install_executor_hook();

}  // namespace seqcache::hooks
