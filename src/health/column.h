// Reads the ids in a column without running any code that a user wrote.
//
// A query would not do. Planning one evaluates the constant parts of index expressions and
// predicates, partition keys, constraints and statistics objects, and looks up names on a path that
// includes the reader's pg_temp. So partitions are listed from pg_inherits, indexes are chosen from
// pg_index, and rows come straight from the access methods, under the calling query's snapshot.
#pragma once

#include "health/bounds.h"

namespace seqcache::health {

struct Column {
    Oid table;
    const char* name;
};

// The ids of one column in one table that has no partitions. Nulls and fractions are not ids.
class IdScan {
  public:
    IdScan(Relation table, AttrNumber column);

    // Whether ids come in order, and starting a scan costs only an index descent.
    bool is_ordered() const { return index_ != nullptr; }

    // Starts over with the ids between two values, inclusive. Either may be the greater.
    void start(int64 from, int64 to);
    std::optional<int64> next();
    void close();

  private:
    Datum key_for(int64 id) const;
    TupleTableSlot* next_row();
    std::optional<int64> id_in(TupleTableSlot* row) const;

    Relation table_;
    AttrNumber column_;
    Oid type_;
    Relation index_;
    TupleTableSlot* row_;
    MemoryContext key_memory_;
    MemoryContext row_memory_;
    IndexScanDesc index_scan_ = nullptr;
    TableScanDesc table_scan_ = nullptr;
    QueryDesc* remote_scan_ = nullptr;
    ScanDirection direction_ = ForwardScanDirection;
    Bounds wanted_;
};
static_assert(std::is_trivially_destructible_v<IdScan>);

class ScanVisitor {
  public:
    virtual void visit(IdScan& scan) = 0;

  protected:
    ~ScanVisitor() = default;
};

// Visits the table, or each of its partitions, and returns what the column can hold. Raises an
// error unless the user could read every row with a query. No lock is kept.
Bounds scan_column(Column column, ScanVisitor& visitor);

}  // namespace seqcache::health
