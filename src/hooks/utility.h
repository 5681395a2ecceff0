// The hook for statements that have no plan of their own, such as COPY.
#pragma once

namespace seqcache::hooks {

void install_utility_hook();

}  // namespace seqcache::hooks
