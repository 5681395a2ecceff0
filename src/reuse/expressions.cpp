#include "reuse/expressions.h"

#include "counters/counters.h"
#include "pg/catalog.h"
#include "pg/compat.h"
#include "pg/memory.h"
#include "reuse/reusable.h"
#include "settings/settings.h"

namespace seqcache::reuse {
namespace {

bool has_virtual_columns(TupleDesc columns) {
    for (int i = 0; i < columns->natts; i++) {
        const char kind = TupleDescAttr(columns, i)->attgenerated;
        if (kind != 0 && kind != ATTRIBUTE_GENERATED_STORED) return true;
    }
    return false;
}

// The server takes a table's constraints all together or not at all. It puts a virtual column's
// expression into them, which the stored trees do not show.
bool has_reusable_checks(const ResultRelInfo* table) {
    if (pg::planned_checks(table) == nullptr) return false;
    TupleDesc columns = CreateTupleDescCopyConstr(RelationGetDescr(table->ri_RelationDesc));
    if (has_virtual_columns(columns)) return false;
    for (int i = 0; i < columns->constr->num_check; i++) {
        const ExprState* planned = pg::planned_checks(table)[i];
        if (planned != nullptr &&
            !is_always_planned_as(stringToNode(columns->constr->check[i].ccbin), planned->expr)) {
            return false;
        }
    }
    return true;
}

template <typename Tree>
Tree* copy_of(const Tree* tree) {
    return static_cast<Tree*>(copyObjectImpl(tree));
}

// One table's expressions, in a memory context of their own.
class Compiled {
  public:
    // Returns null if there is nothing to keep.
    static Compiled* from(const ResultRelInfo* table) {
        const bool has_checks = has_reusable_checks(table);
        pg::Vector<int> indexes;
        for (int i = 0; i < table->ri_NumIndices; i++) {
            const IndexInfo* info = table->ri_IndexRelationInfo[i];
            List* trees = list_concat_copy(info->ii_Expressions, info->ii_Predicate);
            if (trees != NIL && is_self_contained(trees)) indexes.push_back(i);
        }
        if (!has_checks && indexes.empty()) return nullptr;

        // Until it is complete it belongs to the statement, and so goes with an error.
        MemoryContext caller = MemoryContextSwitchTo(AllocSetContextCreate(
            CurrentMemoryContext, "seqcache reused expressions", ALLOCSET_SMALL_SIZES));
        auto* compiled = pg::make<Compiled>();
        if (has_checks) compiled->compile_checks(table);
        for (const int index : indexes) compiled->compile_index(table, index);
        MemoryContextSwitchTo(caller);
        MemoryContextSetParent(compiled->memory_, CacheMemoryContext);
        return compiled;
    }

    bool is_sound() const { return is_sound_; }
    bool is_lent() const { return holders_ > 1; }

    // Leans on ExecRelCheck, FormIndexDatum and ExecInsertIndexTuples.
    void lend_to(ResultRelInfo* table, EState* estate) {
        auto* on_end = pg::make_in<MemoryContextCallback>(estate->es_query_cxt);
        on_end->func = [](void* compiled) { static_cast<Compiled*>(compiled)->take_back(); };
        on_end->arg = this;
        MemoryContextRegisterResetCallback(estate->es_query_cxt, on_end);
        holders_++;
        lent_in_ = GetCurrentSubTransactionId();

        if (pg::planned_checks(table) == nullptr) pg::planned_checks(table) = checks_;
        for (const Index& index : indexes_) {
            if (index.position >= table->ri_NumIndices ||
                RelationGetRelid(table->ri_IndexRelationDescs[index.position]) != index.oid) {
                continue;
            }
            IndexInfo* info = table->ri_IndexRelationInfo[index.position];
            info->ii_ExpressionsState = index.expressions;
            info->ii_PredicateState = index.predicate;
        }
    }

    void release() {
        if (--holders_ == 0) MemoryContextDelete(memory_);
    }

  private:
    struct Index {
        int position;
        Oid oid;
        List* expressions;
        ExprState* predicate;
    };

    // A failed statement's memory goes during the rollback, or in a SQL function at any time after.
    void take_back() {
        is_sound_ = IsTransactionState() && SubTransactionIsActive(lent_in_);
        release();
    }

    // A constraint that is not enforced has no state.
    void compile_checks(const ResultRelInfo* table) {
        const int count = table->ri_RelationDesc->rd_rel->relchecks;
        checks_ = pg::make_array<ExprState*>(count);
        for (int i = 0; i < count; i++) {
            const ExprState* stock = pg::planned_checks(table)[i];
            checks_[i] = stock != nullptr ? ExecInitExpr(copy_of(stock->expr), nullptr) : nullptr;
        }
    }

    // The server keeps these trees planned already.
    void compile_index(const ResultRelInfo* table, int position) {
        const IndexInfo* info = table->ri_IndexRelationInfo[position];
        indexes_.push_back({position, RelationGetRelid(table->ri_IndexRelationDescs[position]),
                            ExecInitExprList(copy_of(info->ii_Expressions), nullptr),
                            ExecInitQual(copy_of(info->ii_Predicate), nullptr)});
    }

    MemoryContext memory_ = CurrentMemoryContext;
    ExprState** checks_ = nullptr;
    pg::Vector<Index> indexes_;
    int holders_ = 1;  // its slot, and the statement that it is lent to
    SubTransactionId lent_in_ = InvalidSubTransactionId;
    bool is_sound_ = true;
};

// Tables that share a slot take it from each other, and so are just never busy enough.
struct Slot {
    Oid table = InvalidOid;
    int statements = 0;
    uint64 epoch = 0;
    Compiled* compiled = nullptr;

    bool is_current_for(Relation rel) const {
        return table == RelationGetRelid(rel) && epoch == pg::catalog_epoch &&
               (compiled == nullptr || compiled->is_sound());
    }
};

Slot& slot_of(Relation table) {
    static std::array<Slot, 251> slots;
    return slots[RelationGetRelid(table) % slots.size()];
}

bool is_allowed() { return settings.enabled && object_access_hook == nullptr; }

void note_use_of(const ResultRelInfo* table) {
    // Keeping costs about two statements' compiling, which is lost if the catalogs change next.
    constexpr int kStatementsBeforeKeeping = 16;
    Slot& slot = slot_of(table->ri_RelationDesc);
    if (!slot.is_current_for(table->ri_RelationDesc)) {
        if (slot.compiled != nullptr) slot.compiled->release();
        slot = {RelationGetRelid(table->ri_RelationDesc), 0, pg::catalog_epoch, nullptr};
    }
    if (slot.statements < kStatementsBeforeKeeping &&
        ++slot.statements == kStatementsBeforeKeeping) {
        slot.compiled = Compiled::from(table);
    }
}

}  // namespace

void note_statement(const EState* estate, uint64 first_epoch) {
    // An UPDATE of many partitions would only push busy tables out of their slots.
    constexpr int kMostTables = 4;
    const List* tables = estate->es_opened_result_relations;
    if (list_length(tables) > kMostTables || !is_allowed()) return;
    for (const ResultRelInfo* table : pg::Each<ResultRelInfo>(tables)) {
        const bool was_written =
            table->ri_IndexRelationDescs != nullptr || pg::planned_checks(table) != nullptr;
        if (was_written && first_epoch == pg::catalog_epoch &&
            table->ri_RelationDesc->rd_rel->relkind == RELKIND_RELATION) {
            note_use_of(table);
        }
    }
}

bool has_expressions_for(Relation table) {
    const Slot& slot = slot_of(table);
    return slot.compiled != nullptr && !slot.compiled->is_lent() && slot.is_current_for(table) &&
           is_allowed();
}

void supply_expressions(ResultRelInfo* table, EState* estate, bool is_speculative) {
    Relation rel = table->ri_RelationDesc;
    if (!has_expressions_for(rel)) return;
    MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
    if (table->ri_IndexRelationDescs == nullptr) ExecOpenIndices(table, is_speculative);
    MemoryContextSwitchTo(caller);
    // Taking the locks may have brought news of a change.
    if (!has_expressions_for(rel)) return;
    slot_of(rel).compiled->lend_to(table, estate);
    count(Counter::ReusedExpressions);
}

}  // namespace seqcache::reuse
