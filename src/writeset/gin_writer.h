// The writer of a GIN index. It gets rows from a batch, or from the server's executor through the
// index's wrapper.
//
// A row's keys are extracted in the row's turn, so their errors are raised for stock's row. A row
// with a key that might be too large goes to the server, in its turn too. What is put off can fail
// only for lack of resources, and never waits for a transaction:
// - With fastupdate, up to a page of entries waits to join the pending list (gin/list_tail.h). When
//   the list is full, gin/cleanup.cpp moves it into the tree.
// - Without it, entries wait in the write set, grouped by key, for gin/tree.cpp. So do the later
//   ones of a long statement. A scan reads both the list and the tree, so a row may be in either.
//
// write_set.h argues that nobody can tell, and that no entry outlives a withdrawn row.
//
// A SERIALIZABLE transaction gets no such writer. There each entry can raise a serialization
// failure, which must come in its row's turn.
#pragma once

#include "gin/list_tail.h"
#include "gin/unlisted.h"
#include "writeset/write_set.h"

namespace seqcache::writeset {

class GinWriter final : public IndexWriter, public btree::Listener {
  public:
    GinWriter(IndexInfo* info, EState* estate, Relation index, Relation table, WriteSet* set);

    bool add(const UnindexedRows& rows, int position) override;
    bool takes_entry(Datum* values, bool* nulls, ItemPointer row) override;
    void flush() override;

  private:
    // Returns false if the server must add the row.
    bool keep(const Datum* values, const bool* nulls, ItemPointerData row);
    bool uses_list() const;

    WriteSet& set_;
    Relation index_;
    Relation table_;
    MemoryContext statement_memory_ = CurrentMemoryContext;
    gin::Keys* keys_ = nullptr;  // from the first row on
    gin::ListTail list_;
    gin::Unlisted unlisted_;
};

}  // namespace seqcache::writeset
