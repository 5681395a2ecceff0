// The writer of the one unique btree that decides an INSERT's ON CONFLICT. A row gets its entry
// there as it goes into the heap, or else all of its entries from the server.
#pragma once

#include "btree/vacancy.h"
#include "writeset/unique_writer.h"

namespace seqcache::writeset {

class ArbiterWriter final : public IndexWriter {
  public:
    ArbiterWriter(IndexInfo* info, EState* estate, btree::Index* index, Relation table,
                  pg::Arena* arena, int most_rows)
        : IndexWriter(info, estate),
          former_(info, estate, index, table, arena, RunAhead::Never),
          table_(table),
          most_rows_(most_rows) {}

    bool add(const UnindexedRows& /*rows*/, int /*position*/) override { return true; }
    int next_with_work(int /*position*/) const override { return PG_INT32_MAX; }
    void release_lists() override { former_.release_lists(); }

    // How many rows may claim their keys together.
    int most_rows() const { return most_rows_; }

    // Has store(n) put the n leading rows whose keys are free into the heap; see btree/vacancy.h.
    template <typename Store>
    btree::Claim claim(TupleTableSlot* const* rows, int count, Store store) {
        former_.start_rows();
        const int rising = former_.form_rising({rows, count, count}, 0, count);
        if (rising == 0) return {0, false};
        IndexTuple* entries = former_.entries_from(0);
        btree::Index& index = former_.index();
        return btree::claim_keys(index, table_, entries, rising, [&](int claimed) {
            store(claimed);
            for (int i = 0; i < claimed; i++) {
                entries[i]->t_tid = rows[i]->tts_tid;
                pgstat_count_index_scan(index.rel);  // stock's look for the key
            }
        });
    }

  private:
    UniqueWriter former_;
    Relation table_;
    int most_rows_;
};

}  // namespace seqcache::writeset
