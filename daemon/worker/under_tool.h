#ifndef HONE_DAEMON_WORKER_UNDER_TOOL_H_
#define HONE_DAEMON_WORKER_UNDER_TOOL_H_

// Lets a tool such as compute-sanitizer watch a worker from inside the worker's sandbox.

namespace hone {

// Replaces this process, which has entered the sandbox, with the tool. `command` ends with a null.
[[noreturn]] void RunTool(char** command);

// Stands in for BecomeDaemonsChild() in the worker that the tool starts.
bool BecomeToolsChild();

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_UNDER_TOOL_H_
