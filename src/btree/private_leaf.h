// A leaf that is put together in private memory, so that failing to fit harms no shared page.
#pragma once

#include "btree/page.h"

namespace seqcache::btree {

// What an empty leaf has for items and their line pointers.
constexpr int kLeafSpace = BLCKSZ - SizeOfPageHeaderData - MAXALIGN(sizeof(BTPageOpaqueData));

inline void copy_item(char* to, IndexTuple item, Size size) {
    // A copy of constant size is inlined, and this is the size of every integer key.
    constexpr Size kCommonSize = sizeof(IndexTupleData) + sizeof(int64);
    if (size == kCommonSize) {
        memcpy(to, item, kCommonSize);
    } else {
        memcpy(to, item, size);
    }
}

// It starts as an empty leaf with no siblings.
class PrivateLeaf {
  public:
    PrivateLeaf() {
        _bt_pageinit(page(), BLCKSZ);
        opaque()->btpo_flags = BTP_LEAF;
    }

    Page page() { return block_.data; }
    BTPageOpaque opaque() { return BTPageGetOpaque(page()); }

    // Puts the items after the present ones, or returns false if they do not all fit. Mirrors
    // PageAddItemExtended, at a fraction of its cost for each item.
    [[nodiscard]] bool append(const IndexTuple* items, int count) {
        auto* header = reinterpret_cast<PageHeader>(page());
        unsigned lower = header->pd_lower;
        unsigned upper = header->pd_upper;
        for (int i = 0; i < count; i++) {
            const unsigned size = IndexTupleSize(items[i]);
            Assert(size == MAXALIGN(size));
            if (size + sizeof(ItemIdData) > upper - lower) return false;
            upper -= size;
            const ItemIdData pointer{upper, LP_NORMAL, size};
            memcpy(page() + lower, &pointer, sizeof(pointer));
            lower += sizeof(pointer);
            copy_item(page() + upper, items[i], size);
        }
        header->pd_lower = lower;
        header->pd_upper = upper;
        return true;
    }

  private:
    PGAlignedBlock block_;
};

}  // namespace seqcache::btree
