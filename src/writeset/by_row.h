// The write set of a node whose rows stock code writes. The executor hands each entry to the
// index's wrapper, which offers it to the writer.
#pragma once

#include "eligibility/table.h"
#include "writeset/indexes.h"

namespace seqcache::writeset {

class ByRow {
  public:
    explicit ByRow(ModifyTableState* node) : node_(node) {}

    // For a row that stock code is about to take from the source, when it has taken others.
    void before_row(TupleTableSlot* row);

    void flush() { set_.flush(); }
    void close() { set_.close(); }

  private:
    void adopt_next_table();
    void adopt_partition_of(TupleTableSlot* row);
    Indexes* adopt(ResultRelInfo* table);

    ModifyTableState* node_;
    WriteSet set_;
    std::optional<pg::Vector<ResultRelInfo*>> unopened_;  // tables that have no writers yet
    int turn_ = 0;
};

}  // namespace seqcache::writeset
