// The writer of a non-unique btree, whose entries wait in memory to be written in sorted runs. It
// gets them from a batch, or from the server's executor through the index's wrapper.
#pragma once

#include "btree/pending.h"
#include "counters/counters.h"
#include "writeset/index_writer.h"
#include "writeset/write_set.h"

namespace seqcache::writeset {

class PendingWriter final : public IndexWriter, public btree::Listener {
  public:
    PendingWriter(IndexInfo* info, EState* estate, btree::Index* index, Relation table,
                  WriteSet* set)
        : IndexWriter(info, estate), set_(*set), table_(table), entries_(index, table) {
        btree::listen(info, this);
    }

    bool add(const UnindexedRows& rows, int position) override {
        if (pause_ > 0) return false;
        TupleTableSlot* row = rows.slots[position];
        if (!covers(row)) return true;
        Columns columns;
        read_columns(row, columns);
        return keep(columns.values.data(), columns.nulls.data(), &row->tts_tid);
    }

    bool takes_entry(Datum* values, bool* nulls, ItemPointer row) override {
        if (pause_ > 0) {
            pause_--;
            return false;
        }
        if (!set_.accepts(table_, *row) || !keep(values, nulls, row)) return false;
        count(Counter::WriteSetEntries);
        return true;
    }

    // Whether a full leaf splits or sheds old versions depends on the entry that finds it full, so
    // such an entry must not overtake others. Where they are frequent, nothing is put off.
    void precedes_unchanged_key() override {
        constexpr int kPause = 32;
        if (std::exchange(pause_, kPause) == 0) entries_.flush();
    }

    void flush() override { entries_.flush(); }

  private:
    bool keep(Datum* values, bool* nulls, ItemPointer row) {
        const Size bytes = entries_.add(values, nulls, row);
        set_.count_pending(bytes);
        return bytes > 0;
    }

    WriteSet& set_;
    Relation table_;
    btree::Pending entries_;
    int pause_ = 0;  // entries that go in at once; none is pending meanwhile
};

}  // namespace seqcache::writeset
