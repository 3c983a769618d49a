#ifndef HONE_CLIENT_SUPERVISOR_SIGNAL_RELAY_H_
#define HONE_CLIENT_SUPERVISOR_SIGNAL_RELAY_H_

#include <sys/types.h>

namespace hone::supervisor {

// Passes on to the command the signals that `hone` alone has got.
//
// Nothing tells a process whether a signal was sent to it alone, or also to the rest of its group
// or its job, as batch systems and service managers do. So a small process stands beside the
// command: a signal that it gets too has reached the command already.

// Starts that process, which ends with this one. All signals must be blocked.
void StartSignalRelay(pid_t command);

// Tells it of a signal that has come. `may_be_ours_alone` is false for one that the command is
// known to have got or sent. Safe in a signal handler.
void RelaySignal(int number, bool may_need_relay, pid_t command);

}  // namespace hone::supervisor

#endif  // HONE_CLIENT_SUPERVISOR_SIGNAL_RELAY_H_
