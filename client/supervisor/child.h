// The command that `hone` runs for the user. A process has one, since it takes over the signals.

#ifndef HONE_CLIENT_SUPERVISOR_CHILD_H_
#define HONE_CLIENT_SUPERVISOR_CHILD_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/layer/layer_session.h"

namespace hone::supervisor {

// Starts the command with this process's descriptors, process group and signal settings. From then
// on, signals that are sent to this process go to it, and its end rings the session's bell.
// NOT_FOUND if there is no such program.
absl::Status StartChild(std::vector<std::string> command, std::vector<std::string> environment,
                        const layer::LayerSession& session, bool stdout_to_stderr);

// Replaces this process with the command, or returns with errno set.
void BecomeCommand(std::vector<std::string> command);

// The child's status as from waitpid, once it has ended.
std::optional<int> PollChild();

// Whether a signal has asked this process to end since the child did.
bool Interrupted();

// Exits, or dies by the same signal, without running any destructor.
[[noreturn]] void EndLike(int wait_status);

}  // namespace hone::supervisor

#endif  // HONE_CLIENT_SUPERVISOR_CHILD_H_
