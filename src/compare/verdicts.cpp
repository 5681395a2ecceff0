#include "compare/verdicts.h"

namespace seqcache::compare {
namespace {

using hooks::Report;

int height_of(const Report& part) {
    if (strcmp(part.level, "batches") == 0) return 2;
    return strcmp(part.level, "write set") == 0 ? 1 : 0;
}

// The parts report in the order in which they are judged, which means nothing to a user.
bool comes_before(const Report& one, const Report& other) {
    if (one.is_main != other.is_main) return one.is_main;
    if (height_of(one) != height_of(other)) return height_of(one) < height_of(other);
    return strcmp(one.subject, other.subject) < 0;
}

}  // namespace

void Verdicts::add(const Report& report) {
    Report part = report;
    for (const char** text : {&part.subject, &part.level, &part.reason}) {
        if (*text != nullptr) *text = MemoryContextStrdup(memory_, *text);
    }
    parts_.push_back(part);
    Report* last = parts_.end() - 1;
    std::rotate(std::upper_bound(parts_.begin(), last, part, comes_before), last, parts_.end());
}

const char* Verdicts::level() const { return parts_.empty() ? nullptr : parts_[0].level; }

const char* Verdicts::reason() const {
    if (parts_.empty()) return "the statement wrote to no table";
    if (parts_.size() == 1) return parts_[0].reason;
    StringInfoData lines;
    initStringInfo(&lines);
    for (const Report& part : parts_) {
        appendStringInfo(&lines, "%s%s: %s", lines.len > 0 ? "\n" : "", part.subject, part.level);
        if (part.reason != nullptr) appendStringInfo(&lines, ": %s", part.reason);
    }
    return lines.data;
}

}  // namespace seqcache::compare
