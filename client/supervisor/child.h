// Runs the user's command. A process can run only one, since this takes over its signal handlers.

#ifndef HONE_CLIENT_SUPERVISOR_CHILD_H_
#define HONE_CLIENT_SUPERVISOR_CHILD_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/layer/layer_session.h"

namespace hone::supervisor {

// Starts the command with this process's descriptors, process group and signal settings. From then
// on, signals sent to this process are passed on to the command, and the command's end wakes the
// session's supervisor. NOT_FOUND if there is no such program.
absl::Status StartChild(std::vector<std::string> command, std::vector<std::string> environment,
                        const layer::LayerSession& session, bool stdout_to_stderr);

// Replaces this process with the command, or returns with errno set.
void BecomeCommand(std::vector<std::string> command);

// Returns the child's status from waitpid once it has ended. Does not block.
std::optional<int> PollChild();

// Whether a signal has asked this process to end since the child ended.
bool Interrupted();

// Ends this process with the child's exit status or signal, without running destructors.
[[noreturn]] void EndLike(int wait_status);

}  // namespace hone::supervisor

#endif  // HONE_CLIENT_SUPERVISOR_CHILD_H_
