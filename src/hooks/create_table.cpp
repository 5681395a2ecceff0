// All these statements run a query into a receiver that makes or opens the table and inserts each
// row. That receiver keeps all its work but the inserts. The first rows are its own too, so that a
// small statement is never examined.
#include "hooks/create_table.h"

#include "batch/page_writer.h"
#include "eligibility/causes.h"
#include "eligibility/plan.h"
#include "hooks/report.h"
#include "pg/compat.h"
#include "settings/settings.h"

namespace seqcache::hooks {
namespace {

namespace causes = eligibility::causes;
using eligibility::Cause;
using eligibility::Place;

constexpr uint64 kFewestRows = 8;

// A view's new storage has a name of its own for now.
Oid shown_as(Relation table) {
    return OidIsValid(table->rd_rel->relrewrite) ? table->rd_rel->relrewrite
                                                 : RelationGetRelid(table);
}

// After SET STORAGE PLAIN. Stock forms a row by its query's columns, and so uses them all the same.
std::optional<Cause> check_storage(Relation table) {
    for (int i = 0; i < RelationGetNumberOfAttributes(table); i++) {
        const auto* column = TupleDescAttr(RelationGetDescr(table), i);
        if (column->attlen == -1 && column->attstorage == TYPSTORAGE_PLAIN &&
            get_typstorage(column->atttypid) != TYPSTORAGE_PLAIN) {
            return causes::kPlainStorage.at(
                Place::column(Place::Kind::Column, shown_as(table), i + 1));
        }
    }
    return std::nullopt;
}

class Receiver : public DestReceiver {
  public:
    explicit Receiver(QueryDesc* query)
        : DestReceiver(*query->dest), query_(query), stock_(query->dest) {
        rStartup = [](DestReceiver* self, int operation, TupleDesc columns) {
            of(self).stock_->rStartup(of(self).stock_, operation, columns);
        };
        receiveSlot = [](TupleTableSlot* row, DestReceiver* self) {
            return of(self).receive_first(row);
        };
        rShutdown = [](DestReceiver* self) { of(self).shut_down(); };
    }

  private:
    static Receiver& of(DestReceiver* self) { return *static_cast<Receiver*>(self); }

    bool receive_first(TupleTableSlot* row) {
        const bool wants_more = stock_->receiveSlot(row, stock_);
        if (++rows_ == kFewestRows && decide()) {
            writer_ = pg::make<batch::PageWriter>(pg::NewTable(stock_), query_->estate);
            receiveSlot = [](TupleTableSlot* later, DestReceiver* self) {
                of(self).writer_->add(later);
                return true;
            };
        }
        return wants_more;
    }

    std::optional<Cause> check(Relation table) const {
        if (!is_on(settings.batch_insert)) return causes::kInsertOff;
        if (rows_ < kFewestRows) return Decline::FewRows;
        if (table->rd_tableam != GetHeapamTableAmRoutine()) {
            return causes::kNotHeap.at(Place::relation(shown_as(table)));
        }
        if (const std::optional<Cause> cause = check_storage(table)) return cause;
        if (query_->plannedstmt->hasModifyingCTE) return causes::kWritingWith;
        return eligibility::find_user_code(query_->plannedstmt);
    }

    // Reports the statement, and returns whether it is batched.
    bool decide() const {
        Relation table = pg::NewTable(stock_).table();
        const std::optional<Cause> decline = check(table);
        const Oid view = table->rd_rel->relrewrite;
        report({Command::CreateTable,
                OidIsValid(view) ? get_rel_name(view) : RelationGetRelationName(table), nullptr,
                query_->plannedstmt},
               eligibility::Verdict::batched_unless(decline));
        return !decline;
    }

    void shut_down() {
        if (writer_ != nullptr) {
            writer_->write_waiting();
            count(Counter::CreateTableRows, query_->estate->es_processed);
        } else if (rows_ < kFewestRows) {
            decide();
        }
        stock_->rShutdown(stock_);
    }

    QueryDesc* query_;
    DestReceiver* stock_;
    uint64 rows_ = 0;  // that stock has got
    batch::PageWriter* writer_ = nullptr;
};
static_assert(std::is_trivially_destructible_v<Receiver>);

ExecutorRun_hook_type next_run = nullptr;

pg_noinline void run_into_table(QueryDesc* query, ScanDirection direction,
                                uint64 count SEQCACHE_RUN_ONCE_PARAMETER) {
    DestReceiver* stock =
        std::exchange(query->dest, pg::make_in<Receiver>(query->estate->es_query_cxt, query));
    next_run(query, direction, count SEQCACHE_RUN_ONCE_ARGUMENT);
    query->dest = stock;
}

void run(QueryDesc* query, ScanDirection direction, uint64 count SEQCACHE_RUN_ONCE_PARAMETER) {
    // WITH NO DATA does not move.
    const bool fills = pg::fills_new_table(query->dest) && ScanDirectionIsForward(direction);
    (fills ? run_into_table : next_run)(query, direction, count SEQCACHE_RUN_ONCE_ARGUMENT);
}

}  // namespace

void install_create_table_hook() {
    next_run = ExecutorRun_hook != nullptr ? ExecutorRun_hook : standard_ExecutorRun;
    ExecutorRun_hook = run;
}

}  // namespace seqcache::hooks
