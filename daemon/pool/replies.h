#ifndef HONE_DAEMON_POOL_REPLIES_H_
#define HONE_DAEMON_POOL_REPLIES_H_

#include "absl/status/status.h"
#include "hone/worker/worker.pb.h"

namespace hone {

// A kernel on a CPU device can write anywhere in its worker, so a reply may hold anything.
//
// Sets readings from a faulty clock or meter to zero, so that their sample is ignored. Fails with
// DATA_LOSS if an undamaged worker could not have given this reply to `request`.
absl::Status SanitizeReply(const worker::Request& request, worker::Reply& reply);

}  // namespace hone

#endif  // HONE_DAEMON_POOL_REPLIES_H_
