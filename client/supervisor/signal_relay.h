#ifndef HONE_CLIENT_SUPERVISOR_SIGNAL_RELAY_H_
#define HONE_CLIENT_SUPERVISOR_SIGNAL_RELAY_H_

#include <sys/types.h>

namespace hone::supervisor {

// Passes on to the command the signals that only `hone` received.
//
// A process cannot tell whether a signal was sent to it alone or to its whole group or job, as
// batch systems do. So a small relay process runs beside the command. If the relay received the
// signal too, the command is assumed to have it already.

// Starts the relay, which ends with this process. All signals must be blocked.
void StartSignalRelay(pid_t command);

// Tells the relay that `hone` received a signal. `may_need_relay` is false if the command is known
// to have received or sent it. Safe in a signal handler.
void RelaySignal(int number, bool may_need_relay, pid_t command);

}  // namespace hone::supervisor

#endif  // HONE_CLIENT_SUPERVISOR_SIGNAL_RELAY_H_
