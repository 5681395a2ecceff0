// Remembers the keys of one constraint that need no second check.
#pragma once

#include "fkey/constraint.h"

namespace seqcache::fkey {

// The bytes of a key, padded with zeros. Equal images are equal keys.
using KeyImage = std::array<uint64, 5>;

// A hash set that forgets everything rather than let its memory context outgrow work_mem. The
// server's hash tables would need two to four times the space for an integer key.
class KeySet {
  public:
    KeySet() = default;
    KeySet(const ChildKey& key, MemoryContext context);

    // False if the key is too long to remember.
    bool make_image(const ChildKey& key, const KeyValues& values, KeyImage& image) const;

    bool is_empty() const { return count_ == 0 && !has_zero_key_; }
    bool contains(const KeyImage& image) const;
    void add(const KeyImage& image);
    void clear();

  private:
    bool is_zero(const uint64* words) const;
    uint64* slot_for(const uint64* words) const;
    void make_room();

    MemoryContext context_ = nullptr;
    int width_ = 0;            // words in an image
    uint64* slots_ = nullptr;  // all zeros if free
    bool has_zero_key_ = false;
    Size capacity_ = 0;
    Size count_ = 0;
};

}  // namespace seqcache::fkey
