// seqcache.compare: times a writing statement with the fast paths off and on.
//
// Each run leaves warmer caches and more dead rows to the next. So a first run is not timed, the
// sides take turns at going first, and each side's figure is its median.
#include "compare/refusals.h"
#include "compare/run.h"
#include "pg/switches.h"

namespace seqcache::compare {
namespace {

constexpr int kMostRounds = 1000;

using Runs = pg::Vector<Run>;
static_assert(std::is_trivially_destructible_v<Run>);

struct Comparison {
    Run first;  // with the fast paths on, and the only one to find the table as it was
    Runs off;
    Runs on;
    Verdicts verdicts;

    const Run& last_on() const { return on[on.size() - 1]; }
};

Comparison run_in_turn(const char* text, int rounds) {
    Comparison runs;
    runs.first = run_and_roll_back(text, true, &runs.verdicts);
    for (int round = 0; round < rounds; round++) {
        // In the middle round the fast paths go second, so a steady slowing cannot flatter them.
        const bool on_goes_first = (round + rounds / 2) % 2 == 1;
        for (const bool enabled : {on_goes_first, !on_goes_first}) {
            CHECK_FOR_INTERRUPTS();
            (enabled ? runs.on : runs.off).push_back(run_and_roll_back(text, enabled));
        }
    }
    // A level can depend on what the session has seen of earlier statements.
    if (runs.last_on().levels != runs.first.levels) {
        runs.verdicts = {};
        run_and_roll_back(text, true, &runs.verdicts);
    }
    return runs;
}

template <typename Figure>
double median(const Runs& runs, Figure Run::*figure) {
    pg::Vector<double> figures;
    for (const Run& run : runs) figures.push_back(static_cast<double>(run.*figure));
    std::sort(figures.begin(), figures.end());
    return (figures[(figures.size() - 1) / 2] + figures[figures.size() / 2]) / 2;
}

// A rolled-back row leaves its index entries, and an entry that meets an equal key in a unique
// index goes to stock code. This tells whether that befell a good part of the rows.
bool met_earlier_keys(const Comparison& runs) {
    constexpr int64 kFewestEntries = 50;
    const int64 lost = runs.first.fast_entries - runs.last_on().fast_entries;
    return lost >= std::max(kFewestEntries, static_cast<int64>(runs.first.rows / 4));
}

// A line for each thing that makes the figures differ from those of one real run, or null.
const char* note_on(const Comparison& runs) {
    const char* note = nullptr;
    const auto add = [&](const char* line) {
        note = note != nullptr ? psprintf("%s\n%s", note, line) : line;
    };
    pg::for_boolean_settings([&](const config_bool& setting) {
        const char* name = setting.gen.name;
        if (strncmp(name, "seqcache.", strlen("seqcache.")) == 0 && setting.boot_val &&
            !*setting.variable && setting.variable != &settings.enabled) {
            add(psprintf("%s is off in this session, and so in all runs", name));
        }
    });
    if (met_earlier_keys(runs)) {
        add(psprintf(
            "the timed runs met keys that earlier runs had left in an index, so the ratio is "
            "probably too low; the first run, with the fast paths on, took %.3f ms",
            runs.first.milliseconds));
    }
    const auto differs_in_rows = [&](const Run& run) { return run.rows != runs.first.rows; };
    if (std::any_of(runs.off.begin(), runs.off.end(), differs_in_rows) ||
        std::any_of(runs.on.begin(), runs.on.end(), differs_in_rows)) {
        add("the runs had different numbers of rows");
    }
    if (std::any_of(runs.on.begin(), runs.on.end(),
                    [&](const Run& run) { return run.levels != runs.last_on().levels; })) {
        add("the statement, or one that it runs, had different levels in the timed runs");
    }
    return note;
}

NullableDatum rounded(double value, int decimals) {
    const Datum exact = DirectFunctionCall1(float8_numeric, Float8GetDatum(value));
    return {DirectFunctionCall2(numeric_round, exact, Int32GetDatum(decimals)), false};
}

NullableDatum whole(double value) { return {Int64GetDatum(static_cast<int64>(value)), false}; }

NullableDatum text_or_null(const char* text) {
    return {text != nullptr ? CStringGetTextDatum(text) : 0, text == nullptr};
}

Datum as_row(FunctionCallInfo fcinfo, const Comparison& runs) {
    const double off = median(runs.off, &Run::milliseconds);
    const double on = median(runs.on, &Run::milliseconds);
    const std::array row = {rounded(off, 3),
                            rounded(on, 3),
                            on > 0 ? rounded(off / on, 2) : NullableDatum{0, true},
                            whole(median(runs.off, &Run::wal_bytes)),
                            whole(median(runs.on, &Run::wal_bytes)),
                            whole(static_cast<double>(runs.last_on().rows)),
                            text_or_null(runs.verdicts.level()),
                            text_or_null(runs.verdicts.reason()),
                            text_or_null(note_on(runs))};
    std::array<Datum, row.size()> values{};
    std::array<bool, row.size()> nulls{};
    for (std::size_t i = 0; i < row.size(); i++) {
        values[i] = row[i].value;
        nulls[i] = row[i].isnull;
    }
    TupleDesc columns = nullptr;
    get_call_result_type(fcinfo, nullptr, &columns);
    return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values.data(), nulls.data()));
}

}  // namespace
}  // namespace seqcache::compare

SEQCACHE_FUNCTION(seqcache_compare) {
    using namespace seqcache::compare;
    if (PG_ARGISNULL(0) || PG_ARGISNULL(1)) {
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("%s must not be null", PG_ARGISNULL(0) ? "statement" : "rounds"),
                errhint("Pass a statement's text, and a number of rounds or none."));
    }
    const int rounds = PG_GETARG_INT32(1);
    if (rounds < 1 || rounds > kMostRounds) {
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("rounds must be between 1 and %d", kMostRounds),
                errhint("Each round runs the statement twice. The default is 3."));
    }
    if (is_running()) {
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("seqcache.compare cannot run inside a statement that it is comparing"),
                errhint("Compare the inner statement by itself."));
    }
    check_transaction();
    return as_row(fcinfo, run_in_turn(TextDatumGetCString(PG_GETARG_DATUM(0)), rounds));
}
