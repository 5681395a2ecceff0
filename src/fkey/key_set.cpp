#include "fkey/key_set.h"

#include "pg/memory.h"

namespace seqcache::fkey {

KeySet::KeySet(const ChildKey& key, MemoryContext context) : context_(context) {
    Size bytes = 0;
    for (int i = 0; i < key.count; i++) {
        bytes += key.columns[i].length > 0 ? key.columns[i].length : sizeof(KeyImage);
    }
    width_ = static_cast<int>((std::min(bytes, sizeof(KeyImage)) + 7) / 8);
}

bool KeySet::make_image(const ChildKey& key, const KeyValues& values, KeyImage& image) const {
    if (key.count == 1 && key.columns[0].by_value) {
        image[0] = values[0];
        return true;
    }
    image = {};
    char* next = reinterpret_cast<char*>(image.data());
    const char* end = next + width_ * sizeof(uint64);
    for (int i = 0; i < key.count; i++) {
        const ChildKey::Column& column = key.columns[i];
        Datum stored = 0;
        const char* bytes = DatumGetPointer(values[i]);
        std::ptrdiff_t size = column.length;
        if (column.by_value) {
            store_att_byval(&stored, values[i], column.length);
            bytes = reinterpret_cast<const char*>(&stored);
        } else if (column.length < 0) {
            if (column.length != -1 || VARATT_IS_EXTERNAL(bytes) || VARATT_IS_COMPRESSED(bytes) ||
                next == end) {
                return false;
            }
            size = static_cast<std::ptrdiff_t>(VARSIZE_ANY_EXHDR(bytes));
            bytes = VARDATA_ANY(bytes);
            *next++ = static_cast<char>(size);
        }
        if (size > end - next) return false;
        next = std::copy_n(bytes, size, next);
    }
    return true;
}

bool KeySet::is_zero(const uint64* words) const {
    return std::all_of(words, words + width_, [](uint64 word) { return word == 0; });
}

// The slot that holds these words, or the free one where they belong.
uint64* KeySet::slot_for(const uint64* words) const {
    uint64 hash = 0;
    for (int i = 0; i < width_; i++) {
        hash = (hash ^ words[i]) * UINT64CONST(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    for (;; hash++) {
        uint64* slot = slots_ + (hash & (capacity_ - 1)) * width_;
        uint64 differences = 0;
        uint64 bits = 0;
        for (int i = 0; i < width_; i++) {
            differences |= slot[i] ^ words[i];
            bits |= slot[i];
        }
        if (differences == 0 || bits == 0) return slot;
    }
}

bool KeySet::contains(const KeyImage& image) const {
    if (is_zero(image.data())) return has_zero_key_;
    return count_ > 0 && !is_zero(slot_for(image.data()));
}

void KeySet::add(const KeyImage& image) {
    if (is_zero(image.data())) {
        has_zero_key_ = true;
        return;
    }
    if (count_ >= capacity_ / 4 * 3) make_room();
    std::copy_n(image.data(), width_, slot_for(image.data()));
    count_++;
}

void KeySet::clear() {
    if (slots_ != nullptr) pfree(slots_);
    slots_ = nullptr;
    has_zero_key_ = false;
    capacity_ = count_ = 0;
}

void KeySet::make_room() {
    constexpr Size kFirstCapacity = 16;
    const Size words = capacity_ * width_;
    const Size larger = std::max(capacity_ * 2, kFirstCapacity);
    if (capacity_ > 0 && MemoryContextMemAllocated(context_, false) + 2 * words * sizeof(uint64) >
                             pg::work_mem_bytes()) {
        std::fill_n(slots_, words, 0);
        count_ = 0;
        return;
    }
    uint64* old = std::exchange(slots_, pg::make_array<uint64>(larger * width_, context_));
    capacity_ = larger;
    std::fill_n(slots_, larger * width_, 0);
    for (Size at = 0; at < words; at += width_) {
        CHECK_FOR_INTERRUPTS();
        if (!is_zero(old + at)) std::copy_n(old + at, width_, slot_for(old + at));
    }
    if (old != nullptr) pfree(old);
}

}  // namespace seqcache::fkey
