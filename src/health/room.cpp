// Compares the path of a sequence with the rows of its columns, and looks for the best place on it.
//
// The rows cut the path into runs of free ids, and the sequence stands at the start of the first.
// It is behind only if that run is empty or a move would give it a longer one. So a sequence that
// was restarted below its rows, or has one stray row near its end, is where it belongs.
#include "health/column.h"
#include "health/result.h"
#include "pg/memory.h"

namespace seqcache::health {
namespace {

// How far a value lies beyond the sequence's next one. This spares the code a descending case.
using Distance = uint64;

// A run of ids is nearly exhausted beside one that is this many times as long.
constexpr int kFarLonger = 10;

struct SequencePath {
    int64 next;
    int64 step;

    bool ascends() const { return step > 0; }
    Distance stride() const { return ascends() ? step : -static_cast<uint64>(step); }
    bool reaches(int64 id) const { return ascends() ? id >= next : id <= next; }
    bool is_before_zero() const { return next != 0 && reaches(0); }
    int64 id_at(Distance distance) const {
        return static_cast<int64>(ascends() ? next + distance : next - distance);
    }
    Distance distance_to(int64 id) const {
        return ascends() ? static_cast<uint64>(id) - next : static_cast<uint64>(next) - id;
    }
};

// From one distance to another, inclusive.
struct DistanceRange {
    Distance near;
    Distance far;
};

// Finds the first id that the sequence would give a second time, and the furthest row of all.
class FirstAndFurthest final : public ScanVisitor {
  public:
    FirstAndFurthest(SequencePath path, int64 last) : path_(path), last_(last) {}

    void visit(IdScan& scan) override {
        scan.start(path_.next, last_);
        while (const std::optional<int64> id = scan.next()) {
            if (add(*id) && scan.is_ordered()) {
                scan.start(last_, *id);
                add(scan.next().value_or(*id));
                return;
            }
        }
    }

    std::optional<DistanceRange> rows() const {
        return first_ ? std::optional(DistanceRange{*first_, furthest_}) : std::nullopt;
    }

  private:
    // Returns whether the sequence lands on this id.
    bool add(int64 id) {
        const Distance distance = path_.distance_to(id);
        furthest_ = std::max(furthest_, distance);
        if (distance % path_.stride() != 0) return false;
        first_ = std::min(first_.value_or(distance), distance);
        return true;
    }

    SequencePath path_;
    int64 last_;
    std::optional<Distance> first_;
    Distance furthest_ = 0;
};

// Cuts a range into equal slices and keeps the first and last row of each. That shows every gap
// that is wider than a slice, in fixed memory and with two index descents for a slice at most.
class Slices final : public ScanVisitor {
  public:
    static constexpr int kCount = 256;

    Slices(SequencePath path, DistanceRange whole)
        : path_(path), whole_(whole), width_((whole.far - whole.near) / kCount + 1) {}

    void visit(IdScan& scan) override {
        const int64 last = path_.id_at(whole_.far);
        scan.start(path_.id_at(whole_.near), last);
        while (const std::optional<int64> id = scan.next()) {
            add(*id);
            if (!scan.is_ordered()) continue;
            const Distance end = end_of_slice(path_.distance_to(*id));
            scan.start(path_.id_at(end), *id);
            add(scan.next().value_or(*id));
            if (end == whole_.far) return;
            scan.start(path_.id_at(end + 1), last);
        }
    }

    const std::array<std::optional<DistanceRange>, kCount>& rows() const { return rows_; }

  private:
    Distance end_of_slice(Distance distance) const {
        const Distance rest = width_ - 1 - (distance - whole_.near) % width_;
        return distance + std::min(rest, whole_.far - distance);
    }

    void add(int64 id) {
        const Distance distance = path_.distance_to(id);
        std::optional<DistanceRange>& slice = rows_[(distance - whole_.near) / width_];
        const DistanceRange known = slice.value_or(DistanceRange{distance, distance});
        slice = DistanceRange{std::min(known.near, distance), std::max(known.far, distance)};
    }

    SequencePath path_;
    DistanceRange whole_;
    Distance width_;
    std::array<std::optional<DistanceRange>, kCount> rows_;
};
static_assert(std::is_trivially_destructible_v<FirstAndFurthest> &&
              std::is_trivially_destructible_v<Slices>);

// Returns what all the columns can hold.
Bounds scan_all(const pg::Vector<Column>& columns, ScanVisitor& visitor) {
    MemoryContext memory =
        AllocSetContextCreate(CurrentMemoryContext, "seqcache column", ALLOCSET_DEFAULT_SIZES);
    MemoryContext outer = MemoryContextSwitchTo(memory);
    Bounds bounds;
    for (const Column column : columns) {
        CHECK_FOR_INTERRUPTS();
        bounds = bounds.within(scan_column(column, visitor));
        MemoryContextReset(memory);
    }
    MemoryContextSwitchTo(outer);
    MemoryContextDelete(memory);
    return bounds;
}

// The ids after a row, up to and including `end`.
struct FreeRun {
    Distance row;
    Distance end;

    uint64 ids(SequencePath path) const { return end / path.stride() - row / path.stride(); }
};

// The longest run between the rows that follows a row nearer than `before`, or one of the longest
// if all are narrower than a slice.
FreeRun widest_gap(const pg::Vector<Column>& columns, SequencePath path, DistanceRange rows,
                   Distance before) {
    FreeRun best{rows.near, rows.near};
    Slices slices(path, rows);
    scan_all(columns, slices);
    Distance previous = rows.near;
    for (const std::optional<DistanceRange>& slice : slices.rows()) {
        if (!slice) continue;
        if (slice->near > previous && previous < before) {
            const FreeRun between{previous, slice->near - 1};
            if (between.ids(path) > best.ids(path)) best = between;
        }
        previous = slice->far;
    }
    return best;
}

// The run that suits a sequence which has `ids_left` before the first of the rows.
//
// That is the one beyond all rows, as a rule: a gap between them may hold the ids of deleted rows.
// A gap must be so much longer than both alternatives that they are nearly exhausted beside it.
// Whoever restarted a sequence on the far side of zero has chosen that side over the gaps among
// the old rows.
FreeRun best_run(const pg::Vector<Column>& columns, SequencePath path, DistanceRange rows,
                 Distance end, uint64 ids_left) {
    const FreeRun beyond{rows.far, end};
    const bool restarted = path.is_before_zero() && ids_left > 0;
    const int128 to_beat = int128{std::max(beyond.ids(path), ids_left)} * kFarLonger;
    const Distance before = restarted ? path.distance_to(0) : rows.far;
    if (rows.near >= before || FreeRun{rows.near, rows.far}.ids(path) <= to_beat) return beyond;
    const FreeRun gap = widest_gap(columns, path, rows, before);
    return gap.ids(path) > to_beat ? gap : beyond;
}

// The fields of the result, in order. All but first_taken are null unless the sequence is behind.
enum Finding { kFirstDuplicate, kRowToPass, kLastFree, kFurthestId, kFirstTaken, kFindings };

// The arguments after the columns are the next value, the last one that counts, and the increment.
Datum compare(FunctionCallInfo fcinfo, const pg::Vector<Column>& columns) {
    const SequencePath path{PG_GETARG_INT64(2), PG_GETARG_INT64(4)};
    const int64 last = PG_GETARG_INT64(3);
    if (path.step == 0) {
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("step must not be zero"));
    }
    std::array<std::optional<int64>, kFindings> found;
    if (!path.reaches(last)) return bigints_or_nulls(fcinfo, found);

    FirstAndFurthest ends(path, last);
    const int64 last_held = scan_all(columns, ends).end(path.ascends());
    std::optional<DistanceRange> rows = ends.rows();
    if (!rows || !path.reaches(last_held)) return bigints_or_nulls(fcinfo, found);
    const Distance end = std::min(path.distance_to(last), path.distance_to(last_held));
    if (rows->near > end) return bigints_or_nulls(fcinfo, found);
    rows->far = std::min(rows->far, end);

    found[kFirstTaken] = path.id_at(rows->near);
    const uint64 ids_left = rows->near / path.stride();
    const FreeRun best = best_run(columns, path, *rows, end, ids_left);
    // The far side of zero was chosen on purpose, perhaps for the sake of another column.
    const bool has_own_side = path.is_before_zero() && rows->near >= path.distance_to(0);
    if (ids_left == 0 || best.ids(path) > int128{ids_left} * (has_own_side ? kFarLonger : 1)) {
        found[kFirstDuplicate] = found[kFirstTaken];
        found[kRowToPass] = path.id_at(best.row);
        found[kLastFree] = path.id_at(best.end);
        found[kFurthestId] = path.id_at(rows->far);
    }
    return bigints_or_nulls(fcinfo, found);
}

// Raises an error if one is null.
pg::Vector<Datum> elements_of(ArrayType* array) {
    pg::Vector<Datum> elements;
    ArrayIterator iterator = array_create_iterator(array, 0, nullptr);
    Datum element = 0;
    bool is_null = false;
    while (array_iterate(iterator, &element, &is_null)) {
        CHECK_FOR_INTERRUPTS();
        if (is_null) {
            ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                    errmsg("tables and columns must not be null"));
        }
        elements.push_back(element);
    }
    array_free_iterator(iterator);
    return elements;
}

}  // namespace
}  // namespace seqcache::health

using seqcache::health::Column;

// For seqcache.sequences, which looks at one column at a time.
SEQCACHE_FUNCTION(seqcache_rows_ahead) {
    seqcache::pg::Vector<Column> columns;
    columns.push_back({PG_GETARG_OID(0), NameStr(*PG_GETARG_NAME(1))});
    return seqcache::health::compare(fcinfo, columns);
}

// For seqcache.repair, which needs a place that is free in all the columns of a sequence.
SEQCACHE_FUNCTION(seqcache_rows_ahead_in_all) {
    const auto tables = seqcache::health::elements_of(PG_GETARG_ARRAYTYPE_P(0));
    const auto names = seqcache::health::elements_of(PG_GETARG_ARRAYTYPE_P(1));
    if (tables.size() != names.size()) {
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("there must be as many tables as columns"));
    }
    seqcache::pg::Vector<Column> columns;
    for (int i = 0; i < tables.size(); i++) {
        CHECK_FOR_INTERRUPTS();
        columns.push_back({DatumGetObjectId(tables[i]), NameStr(*DatumGetName(names[i]))});
    }
    return seqcache::health::compare(fcinfo, columns);
}
