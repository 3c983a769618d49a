#ifndef HONE_DAEMON_POOL_REPLIES_H_
#define HONE_DAEMON_POOL_REPLIES_H_

#include "absl/status/status.h"
#include "hone/worker/worker.pb.h"

namespace hone {

// A kernel on a CPU device can write anywhere in its worker, so a reply may hold anything.
//
// Zeroes the readings that a faulty clock or meter may have given, which makes their sample count
// towards nothing. DATA_LOSS for a reply that no sound worker gives to `request`.
absl::Status ScreenReply(const worker::Request& request, worker::Reply& reply);

}  // namespace hone

#endif  // HONE_DAEMON_POOL_REPLIES_H_
