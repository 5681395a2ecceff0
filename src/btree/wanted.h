// The key that a scan's conditions ask for, as a tuple that can be compared with the index's.
#pragma once

#include "btree/index.h"

namespace seqcache::btree {

class Wanted {
  public:
    // Whether the conditions equate the index's first columns with a value each, or with an array's
    // elements. A value that is computed at run time may be NULL now and not later.
    static bool has_fitting_form(const ScanKeyData* conditions, int count);

    explicit Wanted(const Index& index) : index_(index) {}

    // Returns false unless the conditions have such a form, and values that the index could hold.
    // `other_flags` may be set in them.
    bool read(const ScanKeyData* conditions, int count, int other_flags = 0);

    // The same for one condition after another, each with a value for it.
    void clear() {
        columns_ = 0;
        size_ = sizeof(IndexTupleData);
    }
    bool append(const ScanKeyData& condition, Datum value);

    Key key() { return {tuple(), columns_, false}; }

  private:
    IndexTuple tuple() { return reinterpret_cast<IndexTuple>(bytes_.data()); }
    bool append_integer(const ScanKeyData& condition, Datum value);

    const Index& index_;
    int columns_ = 0;
    Size size_ = sizeof(IndexTupleData);
    alignas(MAXIMUM_ALIGNOF) std::array<char, BLCKSZ / 2> bytes_;
};

}  // namespace seqcache::btree
