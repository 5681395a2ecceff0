// The level of a compared statement, put together from those of its parts that write.
#pragma once

#include "hooks/report.h"
#include "pg/memory.h"

namespace seqcache::compare {

// It keeps its strings in the memory context that was current when it was made.
class Verdicts {
  public:
    void add(const hooks::Report& report);

    // That of the main statement, or if that is a query, the lowest of its WITH clauses'. Null if
    // no part wrote.
    const char* level() const;

    // Why the level is no higher, or null. Of several parts, a line for each with its level.
    const char* reason() const;

  private:
    MemoryContext memory_ = CurrentMemoryContext;
    pg::Vector<hooks::Report> parts_;
};

}  // namespace seqcache::compare
