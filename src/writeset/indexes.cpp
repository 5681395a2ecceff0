#include "writeset/indexes.h"

#include "eligibility/index.h"
#include "pg/index_entries.h"
#include "writeset/gin_writer.h"
#include "writeset/pending_writer.h"

namespace seqcache::writeset {
namespace {

using eligibility::IndexPath;

bool holds_any(const IndexInfo* info, const Bitmapset* columns) {
    const AttrNumber* keys = info->ii_IndexAttrNumbers;
    return std::any_of(keys, keys + info->ii_NumIndexKeyAttrs,
                       [columns](AttrNumber key) { return bms_is_member(key, columns); });
}

bool may_wait_for(const IndexInfo* info, const Bitmapset* drawn) {
    return info->ii_ExclusionOps != nullptr || (info->ii_Unique && !holds_any(info, drawn));
}

}  // namespace

Indexes::Indexes(ResultRelInfo* table, EState* estate, WriteSet* set, Manner manner)
    : table_(table), estate_(estate) {
    bool hears_all_conflicts = true;
    for (int i = 0; i < table->ri_NumIndices; i++) {
        IndexInfo* info = table->ri_IndexRelationInfo[i];
        const bool excludes = info->ii_ExclusionOps != nullptr;
        if (!info->ii_Unique && !excludes) continue;
        waiting_++;
        may_wait_ |= may_wait_for(info, manner.drawn);
        if (!manner.is_speculative) continue;
        if (excludes || btree::wrap(table->ri_IndexRelationDescs[i]) == nullptr) {
            hears_all_conflicts = false;
        } else {
            btree::listen(info, set);
        }
    }
    writers_.make_room_for(table->ri_NumIndices);
    for (int i = 0; i < table->ri_NumIndices; i++) {
        writers_.push_back(
            make_writer(i, set, manner, hears_all_conflicts && !manner.runs_user_code));
    }
}

// How many rows may claim their keys in this index at once: none unless it is the only arbiter. A
// claim puts its entry in before the row's others, and must not be held while a wait that stock has
// first goes on.
int Indexes::most_claims_for(int index, const Bitmapset* drawn) const {
    const List* named = table_->ri_onConflictArbiterIndexes;
    Relation rel = table_->ri_IndexRelationDescs[index];
    const bool is_only_arbiter =
        named == NIL ? waiting_ == 1
                     : list_length(named) == 1 && linitial_oid(named) == RelationGetRelid(rel);
    if (!is_only_arbiter || !rel->rd_index->indimmediate) return 0;
    int most = PG_INT32_MAX;
    for (int i = 0; i < table_->ri_NumIndices; i++) {
        if (i == index || !may_wait_for(table_->ri_IndexRelationInfo[i], drawn)) continue;
        if (i < index) return 0;
        most = 1;
    }
    return most;
}

IndexWriter* Indexes::make_writer(int index, WriteSet* set, Manner manner, bool allows_pending) {
    IndexInfo* info = table_->ri_IndexRelationInfo[index];
    Relation rel = table_->ri_IndexRelationDescs[index];
    Relation table = table_->ri_RelationDesc;
    const IndexPath path = eligibility::classify_index(rel).path;
    btree::Index* wrapped = btree::wrap(rel);
    if (path == IndexPath::Pending && info->ii_ReadyForInserts && allows_pending) {
        auto* writer = pg::make<PendingWriter>(info, estate_, wrapped, table, set);
        set->include(writer);
        return writer;
    }
    if (path == IndexPath::Gin && info->ii_ReadyForInserts && allows_pending) {
        auto* writer = pg::make<GinWriter>(info, estate_, rel, table, set);
        set->include(writer);
        return writer;
    }
    if (path == IndexPath::Runs && info->ii_ReadyForInserts && manner.arena != nullptr) {
        if (const int claims = manner.is_speculative ? most_claims_for(index, manner.drawn) : 0) {
            return arbiter_ =
                       pg::make<ArbiterWriter>(info, estate_, wrapped, table, manner.arena, claims);
        }
        const RunAhead run_ahead = holds_any(info, manner.drawn) ? RunAhead::Freely
                                   : waiting_ == 1               ? RunAhead::OverOwnRows
                                                                 : RunAhead::Never;
        return pg::make<UniqueWriter>(info, estate_, wrapped, table, manner.arena, run_ahead);
    }
    return pg::make<IndexWriter>(info, estate_);
}

int Indexes::next_with_work(int position) const {
    int next = PG_INT32_MAX;
    for (const IndexWriter* writer : writers_)
        next = std::min(next, writer->next_with_work(position));
    return std::max(next, position);
}

List* Indexes::add(const UnindexedRows& rows, int position) const {
    List* recheck = NIL;
    for (int i = 0; i < writers_.size(); i++) {
        if (!writers_[i]->add(rows, position)) {
            pg::insert_into_one_index(table_, i, rows.slots[position], estate_, recheck);
        }
    }
    return recheck;
}

}  // namespace seqcache::writeset
