// How much of a writing statement seqcache takes on.
#pragma once

#include "eligibility/cause.h"

namespace seqcache::eligibility {

enum class Level : uint8 {
    Batches,     // seqcache buffers the rows and writes them itself, through a write set
    WriteSet,    // stock code writes each row; the entries of non-unique btrees are put off
    SingleRows,  // the same with nothing put off: only single entries and key checks are faster
};

struct Verdict {
    Level level;
    std::optional<Cause> reason;  // why not a higher level, if its kind of statement has one

    // For a statement that has no write set unless it is batched.
    static Verdict batched_unless(const std::optional<Cause>& reason) {
        return {reason ? Level::SingleRows : Level::Batches, reason};
    }
};

}  // namespace seqcache::eligibility
