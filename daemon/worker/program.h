#ifndef HONE_DAEMON_WORKER_PROGRAM_H_
#define HONE_DAEMON_WORKER_PROGRAM_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "core/stats/power.h"
#include "daemon/worker/opencl.h"
#include "hone/v1/plan.pb.h"

namespace hone {

using BuffersByName = std::map<std::string, cl::Buffer>;

// A plan, built and found fit to launch. Every method throws a Fault where the plan is to blame.
class Program {
 public:
  Program(const Context& context, v1::Plan plan);

  const v1::Plan& plan() const { return plan_; }
  const cl::Program& built() const { return built_; }
  // The most local memory that any of its launches uses.
  int64_t local_bytes() const { return local_bytes_; }

  // Runs the launches after whatever is queued, and waits. Returns the time from the first one's
  // start to the last one's end. The gaps between launches are left out of a first run, in which a
  // driver may be compiling the next, and on devices where they show the host's latency. So they
  // are with a `before_launch`, which queues what is to precede each launch.
  absl::Duration Run(const BuffersByName& buffers, const std::function<void()>& before_launch = {});
  bool has_run() const { return has_run_; }
  // What its energy samples have shown so far.
  stats::PowerHistory& power_history() { return power_history_; }

  // Queues one launch, over `global_size` instead of its own.
  cl::Event Enqueue(int index, const BuffersByName& buffers,
                    const std::vector<int64_t>& global_size,
                    const std::vector<cl::Event>& after = {});

 private:
  const Context& context_;
  v1::Plan plan_;
  cl::Program built_;
  std::vector<cl::Kernel> kernels_;  // One for each launch.
  int64_t local_bytes_ = 0;
  bool has_run_ = false;
  stats::PowerHistory power_history_;
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_PROGRAM_H_
