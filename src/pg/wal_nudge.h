// Has the server's WAL writer write a load's WAL while the load goes on.
//
// That process otherwise sleeps through a short load, and the commit then writes it all. This tells
// it how far there is WAL, as an asynchronous commit does. Durability is untouched: the commit
// still flushes up to its own record. Leans on XLogSetAsyncXactLSN.
#pragma once

#include "pg/server.h"

namespace seqcache::pg {

class WalNudge {
  public:
    void nudge_if_due() {
        constexpr XLogRecPtr kStep = XLogRecPtr{512} * 1024;
        if (told_ == InvalidXLogRecPtr) told_ = XactLastRecEnd;
        if (XactLastRecEnd < told_ + kStep) return;
        told_ = XactLastRecEnd;
        XLogSetAsyncXactLSN(told_);
    }

  private:
    XLogRecPtr told_ = InvalidXLogRecPtr;
};

}  // namespace seqcache::pg
