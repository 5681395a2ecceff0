// Drives a forward btree scan whose last condition is = ANY, so that each of its searches can be
// made either by the server or by the caller.
//
// Up to 16 the server searches once for each element. From 17 on a search takes all the elements
// that belong on its leaf, and then asks for another search if any are left.
#pragma once

#include "pg/btree_scan.h"

namespace seqcache::pg {

inline bool ends_with_array(IndexScanDesc scan) {
    return scan->numberOfKeys > 0 &&
           (scan->keyData[scan->numberOfKeys - 1].sk_flags & SK_SEARCHARRAY) != 0;
}

// For a scan that is not parallel, and has one equality for each of the index's first columns.
class ArrayScan {
  public:
    static constexpr bool kSearchesByLeaf = PG_VERSION_NUM >= 170000;

    // What the server may add to the flags of such conditions.
    static constexpr int kFlags = SK_SEARCHARRAY | SK_BT_REQFWD | SK_BT_REQBKWD;

    explicit ArrayScan(IndexScanDesc scan) : scan_(scan), state_(state_of(scan)) {}

    // Goes to the first element, unless the scan is under way. Returns false if the scan is better
    // left to the server: it can find nothing, or has no array after all. Mirrors the start of
    // btgettuple, and from 17 on that of _bt_first.
    bool prepare() const {
#if PG_VERSION_NUM >= 170000
        const bool starts = !has_position(scan_) && !state_->needPrimScan;
        if (starts) _bt_preprocess_keys(scan_);
        if (!state_->qual_ok || state_->numberOfKeys != scan_->numberOfKeys) return false;
#else
        const bool starts = !has_position(scan_);
#endif
        if (state_->numArrayKeys != 1) return false;
        if (starts) _bt_start_array_keys(scan_, ForwardScanDirection);
        return true;
    }

    // The conditions, with the current element as the last one's value.
    const ScanKeyData* conditions() const {
#if PG_VERSION_NUM >= 170000
        return state_->keyData;
#else
        return state_->arrayKeyData;
#endif
    }

    // The elements are distinct, and in the index's order.
    int elements_left() const { return array().num_elems - array().cur_elem; }
    Datum element(int ahead) const { return array().elem_values[array().cur_elem + ahead]; }

    // Ends a search of the caller's, which has read all the items of so many elements from one
    // leaf. Mirrors what _bt_readfirstpage and _bt_advance_array_keys leave behind.
    void end_search([[maybe_unused]] int elements) const {
#if PG_VERSION_NUM >= 170000
        // Earlier elements may be to the left, for a scan that turns round.
        state_->currPos.moreLeft = state_->needPrimScan;
        state_->needPrimScan = elements < elements_left();
        array().cur_elem += state_->needPrimScan ? elements : elements - 1;
        state_->keyData[array().scan_key].sk_argument = element(0);
#else
        Assert(elements == 1);
#endif
    }

    // Returns whether there is another row. search() returns whether it has found one, or nothing
    // if the server must search. Mirrors the loop of btgettuple.
    template <typename Search>
    bool next_row(Search search) const {
        scan_->xs_recheck = false;
        if (has_position(scan_)) {
            if (scan_->kill_prior_tuple) list_as_dead();
            if (_bt_next(scan_, ForwardScanDirection)) return true;
            if (!starts_another_search()) return false;
        }
        do {
            CHECK_FOR_INTERRUPTS();
            const std::optional<bool> found = search();
            if (found ? *found : _bt_first(scan_, ForwardScanDirection)) return true;
        } while (starts_another_search());
        return false;
    }

  private:
    BTArrayKeyInfo& array() const { return state_->arrayKeys[0]; }

    bool starts_another_search() const {
#if PG_VERSION_NUM >= 170000
        return _bt_start_prim_scan(scan_, ForwardScanDirection);
#else
        return _bt_advance_array_keys(scan_, ForwardScanDirection);
#endif
    }

    void list_as_dead() const {
        if (state_->killedItems == nullptr) {
            state_->killedItems = static_cast<int*>(palloc(MaxTIDsPerBTreePage * sizeof(int)));
        }
        if (state_->numKilled < static_cast<int>(MaxTIDsPerBTreePage)) {
            state_->killedItems[state_->numKilled++] = state_->currPos.itemIndex;
        }
    }

    IndexScanDesc scan_;
    BTScanOpaque state_;
};

}  // namespace seqcache::pg
