#ifndef HONE_DAEMON_WORKER_PRIMER_H_
#define HONE_DAEMON_WORKER_PRIMER_H_

#include "daemon/worker/program.h"

namespace hone {

// PoCL does most of a build at the first launch, once for each work-group size. This launches a
// sliver of each kernel on blank memory, so that the work lands in the driver's disk cache before
// the timing worker needs it. What the kernels do there says nothing about the candidate.
//
// Returns false if a kernel is still running, in which case the process must end.
bool Prime(const Context& context, Program& program);

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_PRIMER_H_
