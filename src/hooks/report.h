// Counts each writing statement by its level, and tells the user if seqcache.explain is on.
#pragma once

#include "eligibility/level.h"

namespace seqcache::hooks {

enum class Command : uint8 { Insert, Copy, CreateTable, Update, Merge, Delete };

// Such as "batched", or "not batched" with the reason and the level.
const char* in_words(eligibility::Verdict verdict);

void report(Command command, const char* table, eligibility::Verdict verdict);

}  // namespace seqcache::hooks
