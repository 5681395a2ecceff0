#include "writeset/indexes.h"

#include "btree/run.h"
#include "btree/wrapper.h"

namespace seqcache::writeset {
namespace {

using Values = std::array<Datum, INDEX_MAX_KEYS>;
using Nulls = std::array<bool, INDEX_MAX_KEYS>;

bool has_plain_columns(const IndexInfo* info) { return info->ii_Expressions == NIL; }

bool holds_any(const IndexInfo* info, const Bitmapset* columns) {
    const AttrNumber* keys = info->ii_IndexAttrNumbers;
    return std::any_of(keys, keys + info->ii_NumIndexKeyAttrs,
                       [columns](AttrNumber key) { return bms_is_member(key, columns); });
}

// Whether forming an entry could raise an error because of its size.
bool may_be_oversize(Relation index, Datum* values, bool* nulls) {
    TupleDesc columns = RelationGetDescr(index);
    for (int i = 0; i < columns->natts; i++) {
        if (!nulls[i] && TupleDescAttr(columns, i)->attlen == -1 &&
            VARATT_IS_EXTERNAL(DatumGetPointer(values[i]))) {
            return true;
        }
    }
    return heap_compute_data_size(columns, values, nulls) > pg::max_entry_size();
}

}  // namespace

Indexes::Indexes(ResultRelInfo* table, EState* estate, pg::Arena* arena, const Bitmapset* drawn)
    : table_(table), estate_(estate), arena_(*arena) {
    for (int i = 0; i < table->ri_NumIndices; i++) {
        const IndexInfo* info = table->ri_IndexRelationInfo[i];
        const bool excludes = info->ii_ExclusionOps != nullptr;
        const bool holds_drawn_key = holds_any(info, drawn);
        waiting_ += info->ii_Unique || excludes ? 1 : 0;
        may_wait_ |= excludes || (info->ii_Unique && !holds_drawn_key);

        Feed feed{};
        btree::Index* index = btree::wrap(table->ri_IndexRelationDescs[i]);
        if (index != nullptr && info->ii_ReadyForInserts && !excludes && index->is_writable()) {
            if (!info->ii_Unique) {
                feed.pending = pg::make<btree::Pending>(index, table->ri_RelationDesc);
            } else if (has_plain_columns(info) && info->ii_Predicate == NIL) {
                feed.keyed = pg::make<Keyed>(Keyed{index, holds_drawn_key, {}, 0, false});
            }
        }
        feeds_.push_back(feed);
    }
}

// A speculative row's pending entries come after all its others. So an index that computes its keys
// has none if its error could be overtaken.
void Indexes::prepare_for_speculation() {
    for (int i = feeds_.size() - 1; i >= 0; i--) {
        const IndexInfo* info = table_->ri_IndexRelationInfo[i];
        const bool computes = !has_plain_columns(info) || info->ii_Predicate != NIL;
        if (computes && i < last_immediate_) feeds_[i].pending = nullptr;
        if (feeds_[i].pending == nullptr) last_immediate_ = std::max(last_immediate_, i);
    }
}

// Whether a speculative row's entry waits until the row stands.
bool Indexes::waits_for_confirmation(int index, TupleTableSlot* row) const {
    if (feeds_[index].pending == nullptr) return false;
    if (index > last_immediate_) return true;
    Values values;
    Nulls nulls;
    read_columns(index, row, values.data(), nulls.data());
    return !may_be_oversize(table_->ri_IndexRelationDescs[index], values.data(), nulls.data());
}

void Indexes::start_share() {
    for (const Feed& feed : feeds_) {
        if (feed.keyed == nullptr) continue;
        feed.keyed->entries.clear();
        feed.keyed->done = 0;
    }
}

void Indexes::release_lists() {
    for (const Feed& feed : feeds_) {
        if (feed.keyed != nullptr) feed.keyed->entries.release();
    }
}

int Indexes::next_with_work(int position) const {
    int next = PG_INT32_MAX;
    for (const Feed& feed : feeds_) {
        next = std::min(next, feed.keyed != nullptr ? feed.keyed->done : position);
    }
    return std::max(next, position);
}

List* Indexes::add(const Share& share, int position) {
    List* recheck = NIL;
    TupleTableSlot* row = share.rows[position];
    for (int i = 0; i < feeds_.size(); i++) {
        const Feed& feed = feeds_[i];
        const bool added = feed.keyed != nullptr
                               ? position < feed.keyed->done || add_keyed(i, share, position)
                               : feed.pending != nullptr && add_pending(i, row);
        if (!added) add_by_stock(i, row, nullptr, recheck);
    }
    return recheck;
}

List* Indexes::add_speculative(TupleTableSlot* row, bool* conflict) {
    List* recheck = NIL;
    for (int i = 0; i < feeds_.size(); i++) {
        if (!waits_for_confirmation(i, row)) add_by_stock(i, row, conflict, recheck);
    }
    return recheck;
}

// VACUUM may at once reuse the address of a row that was withdrawn, so nothing is kept before now.
void Indexes::add_confirmed(TupleTableSlot* row) {
    List* recheck = NIL;
    for (int i = 0; i < feeds_.size(); i++) {
        if (waits_for_confirmation(i, row) && !add_pending(i, row)) {
            add_by_stock(i, row, nullptr, recheck);
        }
    }
}

void Indexes::read_columns(int index, TupleTableSlot* row, Datum* values, bool* nulls) const {
    IndexInfo* info = table_->ri_IndexRelationInfo[index];
    if (!has_plain_columns(info)) {
        GetPerTupleExprContext(estate_)->ecxt_scantuple = row;
        FormIndexDatum(info, row, estate_, values, nulls);
        return;
    }
    for (int i = 0; i < info->ii_NumIndexAttrs; i++) {
        values[i] = slot_getattr(row, info->ii_IndexAttrNumbers[i], &nulls[i]);
    }
}

// Entries of later rows may go in early only if that cannot make a deadlock: nobody else wants a
// freshly drawn key, and with a single waiting index their order stays the same.
bool Indexes::add_keyed(int index, const Share& share, int position) {
    Keyed& keyed = *feeds_[index].keyed;
    if (std::exchange(keyed.next_needs_stock, false)) return false;
    const int limit = keyed.holds_drawn_key ? share.count
                      : waiting_ == 1       ? share.unbroken_until
                                            : position + 1;
    const int count = form_rising(index, share, position, limit) - position;
    const auto add = keyed.holds_drawn_key ? btree::add_drawn_run : btree::add_run;
    const int added = add(*keyed.index, table_->ri_RelationDesc, &keyed.entries[position], count);
    keyed.done = position + added;
    keyed.next_needs_stock = added > 0 && added < count;
    return added > 0;
}

// Forms entries from the position on while their keys rise, and returns where that ends. All
// entries that are formed but not in yet rise, except perhaps the last.
int Indexes::form_rising(int index, const Share& share, int position, int limit) {
    Keyed& keyed = *feeds_[index].keyed;
    pg::Vector<IndexTuple>& entries = keyed.entries;
    int end = std::max(position, entries.size() - 1);
    for (; end < limit; end++) {
        if (end == entries.size()) {
            Values values;
            Nulls nulls;
            TupleTableSlot* row = share.rows[end];
            read_columns(index, row, values.data(), nulls.data());
            // A later row's error must wait for its turn.
            if (end > position && !keyed.index->layout.fits(nulls.data()) &&
                may_be_oversize(keyed.index->rel, values.data(), nulls.data())) {
                break;
            }
            entries.push_back(
                keyed.index->form_entry(arena_, values.data(), nulls.data(), &row->tts_tid));
        }
        // Keys with NULLs may repeat.
        if (IndexTupleHasNulls(entries[end]) ||
            (end > position && keyed.index->order.compare(entries[end - 1], entries[end]) >= 0)) {
            break;
        }
    }
    return end;
}

bool Indexes::add_pending(int index, TupleTableSlot* row) {
    IndexInfo* info = table_->ri_IndexRelationInfo[index];
    if (info->ii_Predicate != NIL) {
        if (info->ii_PredicateState == nullptr) {
            info->ii_PredicateState = ExecPrepareQual(info->ii_Predicate, estate_);
        }
        ExprContext* context = GetPerTupleExprContext(estate_);
        context->ecxt_scantuple = row;
        if (!ExecQual(info->ii_PredicateState, context)) return true;
    }
    Values values;
    Nulls nulls;
    read_columns(index, row, values.data(), nulls.data());
    const Size bytes = feeds_[index].pending->add(values.data(), nulls.data(), &row->tts_tid);
    growth_ += bytes;
    return bytes > 0;
}

// The server is shown this one index. After an error nobody looks at the table's list again.
void Indexes::add_by_stock(int index, TupleTableSlot* row, bool* conflict, List*& recheck) {
    table_->ri_IndexRelationDescs += index;
    table_->ri_IndexRelationInfo += index;
    table_->ri_NumIndices = 1;
    List* more = pg::insert_index_entries(table_, row, estate_, conflict);
    table_->ri_IndexRelationDescs -= index;
    table_->ri_IndexRelationInfo -= index;
    table_->ri_NumIndices = feeds_.size();
    recheck = list_concat(recheck, more);
    list_free(more);
}

void Indexes::flush_pending() {
    for (const Feed& feed : feeds_) {
        if (feed.pending != nullptr) feed.pending->flush();
    }
}

}  // namespace seqcache::writeset
