// The key that a scan's conditions ask for, as a tuple that can be compared with the index's.
#pragma once

#include "btree/index.h"

namespace seqcache::btree {

class SoughtKey {
  public:
    // Whether the conditions equate the index's first columns with a value each, the last perhaps
    // with an array's elements. A value that is computed at run time may be NULL now and not later.
    static bool has_fitting_form(const ScanKeyData* conditions, int count);

    explicit SoughtKey(const Index& index) : index_(index) {}

    // Returns false unless the conditions have such a form, and values that the index could hold.
    // `other_flags` may be set in them. Call it once.
    bool read(const ScanKeyData* conditions, int count, int other_flags = 0);

    // Puts another value in place of the last condition's.
    bool replace_last(Datum value) {
        size_ = size_before_last_;
        columns_--;
        return append(*last_, value);
    }

    Key key() { return {tuple(), columns_, false}; }

  private:
    IndexTuple tuple() { return reinterpret_cast<IndexTuple>(bytes_.data()); }
    bool append(const ScanKeyData& condition, Datum value);
    bool append_integer(const ScanKeyData& condition, Datum value);

    const Index& index_;
    const ScanKeyData* last_ = nullptr;
    int columns_ = 0;
    Size size_ = sizeof(IndexTupleData);
    Size size_before_last_ = 0;
    alignas(MAXIMUM_ALIGNOF) std::array<char, BLCKSZ / 2> bytes_;
};

}  // namespace seqcache::btree
