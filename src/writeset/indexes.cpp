#include "writeset/indexes.h"

#include "eligibility/index.h"
#include "pg/index_entries.h"
#include "writeset/pending_feed.h"

namespace seqcache::writeset {
namespace {

using eligibility::IndexPath;

bool holds_any(const IndexInfo* info, const Bitmapset* columns) {
    const AttrNumber* keys = info->ii_IndexAttrNumbers;
    return std::any_of(keys, keys + info->ii_NumIndexKeyAttrs,
                       [columns](AttrNumber key) { return bms_is_member(key, columns); });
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
        waiting_for_undrawn_ += excludes || !holds_any(info, manner.drawn) ? 1 : 0;
        if (!manner.is_speculative) continue;
        if (excludes || btree::wrap(table->ri_IndexRelationDescs[i]) == nullptr) {
            hears_all_conflicts = false;
        } else {
            btree::listen(info, set);
        }
    }
    feeds_.make_room_for(table->ri_NumIndices);
    for (int i = 0; i < table->ri_NumIndices; i++) {
        feeds_.push_back(make_feed(i, set, manner, hears_all_conflicts && !manner.runs_user_code));
    }
}

Feed* Indexes::make_feed(int index, WriteSet* set, Manner manner, bool allows_pending) const {
    IndexInfo* info = table_->ri_IndexRelationInfo[index];
    Relation rel = table_->ri_IndexRelationDescs[index];
    Relation table = table_->ri_RelationDesc;
    const IndexPath path = eligibility::classify_index(rel).path;
    btree::Index* wrapped = btree::wrap(rel);
    if (path == IndexPath::Pending && info->ii_ReadyForInserts && allows_pending) {
        auto* feed = pg::make<PendingFeed>(info, estate_, wrapped, table, set);
        set->include(feed);
        return feed;
    }
    if (path == IndexPath::Runs && info->ii_ReadyForInserts && manner.arena != nullptr) {
        const RunAhead run_ahead = holds_any(info, manner.drawn) ? RunAhead::Freely
                                   : waiting_ == 1               ? RunAhead::OverOwnRows
                                                                 : RunAhead::Never;
        return pg::make<UniqueFeed>(info, estate_, wrapped, table, manner.arena, run_ahead);
    }
    return pg::make<Feed>(info, estate_);
}

int Indexes::next_with_work(int position) const {
    int next = PG_INT32_MAX;
    for (const Feed* feed : feeds_) next = std::min(next, feed->next_with_work(position));
    return std::max(next, position);
}

List* Indexes::add(const Share& share, int position) const {
    List* recheck = NIL;
    for (int i = 0; i < feeds_.size(); i++) {
        if (!feeds_[i]->add(share, position)) {
            pg::insert_into_one_index(table_, i, share.rows[position], estate_, recheck);
        }
    }
    return recheck;
}

}  // namespace seqcache::writeset
