// Reads a sequence's position for seqcache.sequences, and moves it for seqcache.repair.
//
// A move is a setval that only goes forward. The position is read, compared and changed under one
// lock on the page, so a concurrent nextval comes wholly before or after it, and no value is given
// twice. It takes setval's right and writes setval's WAL record. Like setval it is not undone by a
// rollback, and leaves other sessions the values that they have cached.
#include "health/result.h"
#include "pg/catalog.h"
#include "sequence/page.h"

namespace seqcache::health {
namespace {

// A sequence that is locked only until close(), so that one transaction can visit any number.
// Nothing needs the lock for longer: a position is not transactional.
class OpenSequence {
  public:
    // Empty if the sequence is gone. A move shows the position too, so it takes both rights.
    static std::optional<OpenSequence> open(Oid sequence, bool to_move) {
        Relation rel = try_relation_open(sequence, RowExclusiveLock);
        if (rel == nullptr) return std::nullopt;
        const char* name = RelationGetRelationName(rel);
        if (rel->rd_rel->relkind != RELKIND_SEQUENCE) {
            ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                    errmsg("\"%s\" is not a sequence", name));
        }
        if (pg_class_aclcheck(sequence, GetUserId(), ACL_SELECT | ACL_USAGE) != ACLCHECK_OK ||
            (to_move && pg_class_aclcheck(sequence, GetUserId(), ACL_UPDATE) != ACLCHECK_OK)) {
            aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_SEQUENCE, name);
        }
        if (RELATION_IS_OTHER_TEMP(rel) || (!RelationIsPermanent(rel) && RecoveryInProgress())) {
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("sequence \"%s\" has no position in this session", name));
        }
        return OpenSequence(rel);
    }

    Relation relation() const { return rel_; }
    const FormData_pg_sequence& options() const { return options_; }
    sequence::LockedPage lock_page() const { return sequence::LockedPage(ReadBuffer(rel_, 0)); }
    void close() const { relation_close(rel_, RowExclusiveLock); }

    bool in_bounds(int128 value) const {
        return value >= options_.seqmin && value <= options_.seqmax;
    }

    // Out of bounds if the sequence has reached its end.
    int128 next_value(const sequence::LockedPage& page) const {
        return int128{page.state().last_value} +
               (page.state().is_called ? options_.seqincrement : 0);
    }

  private:
    explicit OpenSequence(Relation rel) : rel_(rel) {
        HeapTuple tuple = pg::catalog_entry(SEQRELID, RelationGetRelid(rel));
        options_ = *pg::row_of<Form_pg_sequence>(tuple);
        ReleaseSysCache(tuple);
    }

    Relation rel_;
    FormData_pg_sequence options_;
};
static_assert(std::is_trivially_destructible_v<std::optional<OpenSequence>>);

// The next value before and after a move; empty where there is none.
using Move = std::array<std::optional<int64>, 2>;

// Compares and moves under the page's lock, so that no value is drawn in between.
Move advance(const OpenSequence& opened, int64 past, int64 last_usable, bool dry_run) {
    const FormData_pg_sequence& options = opened.options();
    const int64 step = options.seqincrement;
    const auto reaches = [step](int128 from, int64 to) {
        return step > 0 ? from <= to : from >= to;
    };

    sequence::LockedPage page = opened.lock_page();
    int128 next = opened.next_value(page);
    if (!opened.in_bounds(next) && options.seqcycle)
        next = step > 0 ? options.seqmin : options.seqmax;
    Move move;
    if (opened.in_bounds(next)) move = {static_cast<int64>(next), static_cast<int64>(next)};
    if (move[0] && reaches(next, past)) {
        // The fewest whole steps that lead beyond `past`.
        const int128 target = next + ((past - next) / step + 1) * step;
        const bool usable = opened.in_bounds(target) && reaches(target, last_usable);
        move[1] = usable ? std::optional(static_cast<int64>(target)) : std::nullopt;
        const auto last_value = static_cast<int64>(target - step);
        if (usable && !dry_run && RelationNeedsWAL(opened.relation())) {
            page.store_and_log(pg::file_of(opened.relation()), last_value, 0, last_value);
        } else if (usable && !dry_run) {
            page.store(last_value, 0);
        }
    }
    page.release();
    return move;
}

}  // namespace
}  // namespace seqcache::health

using seqcache::health::OpenSequence;

// The value that the sequence's page gives next, as if it had no bounds. Null if it is gone.
SEQCACHE_FUNCTION(seqcache_next_value) {
    const std::optional<OpenSequence> opened = OpenSequence::open(PG_GETARG_OID(0), false);
    if (!opened) PG_RETURN_NULL();
    const seqcache::sequence::LockedPage page = opened->lock_page();
    const int64 last_value = page.state().last_value;
    const auto step = static_cast<int64>(opened->next_value(page) - last_value);
    page.release();
    opened->close();
    return DirectFunctionCall2(numeric_add,
                               DirectFunctionCall1(int8_numeric, Int64GetDatum(last_value)),
                               DirectFunctionCall1(int8_numeric, Int64GetDatum(step)));
}

// Makes the first value of the sequence's grid beyond a given one its next, if that is a move
// forward and leaves it a usable value. Returns the next value before and after.
SEQCACHE_FUNCTION(seqcache_advance) {
    const bool dry_run = PG_GETARG_BOOL(3);
    const std::optional<OpenSequence> opened = OpenSequence::open(PG_GETARG_OID(0), true);
    if (!opened) PG_RETURN_NULL();
    if (!dry_run && !opened->relation()->rd_islocaltemp) {
        PreventCommandIfReadOnly("seqcache.repair()");
    }
    const seqcache::health::Move move =
        seqcache::health::advance(*opened, PG_GETARG_INT64(1), PG_GETARG_INT64(2), dry_run);
    opened->close();
    // Values that this session has cached lie behind the new position.
    if (!dry_run && move[1] && move[0] != move[1] && opened->options().seqcache > 1)
        ResetSequenceCaches();
    return seqcache::health::bigints_or_nulls(fcinfo, move);
}
