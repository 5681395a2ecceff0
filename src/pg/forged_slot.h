// A heap-tuple slot in the caller's own memory. A real one costs too much to make for each row.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

// Mirrors MakeTupleTableSlot and tts_heap_store_tuple, for a slot whose tupdata and arrays of
// values are filled in. It claims to own its tuple, so that tts_heap_materialize does not copy it,
// and must therefore never be cleared. The caller keeps `columns` pinned.
inline void forge_slot(HeapTupleTableSlot& forged, TupleDesc columns) {
    TupleTableSlot* slot = &forged.base;
    slot->type = T_TupleTableSlot;
    slot->tts_flags = TTS_FLAG_SHOULDFREE | TTS_FLAG_FIXED;
    slot->tts_nvalid = static_cast<AttrNumber>(columns->natts);
    const_cast<const TupleTableSlotOps*&>(slot->tts_ops) = &TTSOpsHeapTuple;
    slot->tts_tupleDescriptor = columns;
    slot->tts_mcxt = CurrentMemoryContext;
    ItemPointerSetInvalid(&slot->tts_tid);
    slot->tts_tableOid = forged.tupdata.t_tableOid;
    forged.tuple = &forged.tupdata;
    forged.off = 0;
}

// The slot's values are extracted from its tuple again when they are next asked for.
inline void forget_values(HeapTupleTableSlot& forged) { forged.base.tts_nvalid = 0; }

}  // namespace seqcache::pg
