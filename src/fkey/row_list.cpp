#include "fkey/row_list.h"

namespace seqcache::fkey {
namespace {

// A run begins with its table's number and these flags, which say what follows.
constexpr uint32 kHasPlace = 1;
constexpr uint32 kHasCount = 2;
constexpr uint32 kHasMarks = 4;
constexpr int kFlagBits = 3;

// A number is stored seven bits to a byte, lowest first.
constexpr int kBitsPerByte = 7;
constexpr uint32 kContinues = 1 << kBitsPerByte;

}  // namespace

int RowList::add_table() {
    tables_.push_back({});
    return tables_.size() - 1;
}

void RowList::store(const Run& run) {
    if (run.count == 0) return;
    End& end = tables_[run.table].stored;
    const bool has_place = run.block != end.block || run.first != end.offset;
    const bool has_count = run.count > 1;
    const bool has_marks = run.marks != end.marks;
    write(run.table << kFlagBits | (has_place ? kHasPlace : 0) | (has_count ? kHasCount : 0) |
          (has_marks ? kHasMarks : 0));
    if (has_place) {
        write(run.block ^ end.block);  // small for a near block, on either side
        write(run.first);
    }
    if (has_marks) write(run.marks);
    if (has_count) write(run.count);
    end = {run.block, run.first + run.count, run.marks};
    stored_++;
}

std::optional<RowList::Run> RowList::take() {
    if (stored_ == 0) {
        return open_.count > 0 ? std::optional(std::exchange(open_, {})) : std::nullopt;
    }
    stored_--;
    const uint32 head = read();
    const auto table = static_cast<int>(head >> kFlagBits);
    End& end = tables_[table].taken;
    if ((head & kHasPlace) != 0) {
        end.block ^= read();
        end.offset = static_cast<int>(read());
    }
    if ((head & kHasMarks) != 0) end.marks = read();
    const Run run{table, end.block, static_cast<OffsetNumber>(end.offset),
                  static_cast<uint16>((head & kHasCount) != 0 ? read() : 1), end.marks};
    end.offset += run.count;
    return run;
}

void RowList::write(uint32 number) {
    do {
        if (writing_.chunk == nullptr || writing_.at == writing_.chunk->bytes.size()) {
            auto* chunk = pg::make_array<Chunk>(1, context_);
            (writing_.chunk == nullptr ? reading_.chunk : writing_.chunk->next) = chunk;
            writing_ = {chunk, 0};
            bytes_ += sizeof(Chunk);
        }
        writing_.chunk->bytes[writing_.at++] =
            number % kContinues | (number >= kContinues ? kContinues : 0);
        number >>= kBitsPerByte;
    } while (number != 0);
}

uint32 RowList::read() {
    uint32 number = 0;
    for (int shift = 0;; shift += kBitsPerByte) {
        if (reading_.at == reading_.chunk->bytes.size()) reading_ = {reading_.chunk->next, 0};
        const uint32 byte = reading_.chunk->bytes[reading_.at++];
        number |= byte % kContinues << shift;
        if (byte < kContinues) return number;
    }
}

}  // namespace seqcache::fkey
