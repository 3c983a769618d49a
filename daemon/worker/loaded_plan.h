#ifndef HONE_DAEMON_WORKER_LOADED_PLAN_H_
#define HONE_DAEMON_WORKER_LOADED_PLAN_H_

#include <functional>
#include <memory>
#include <span>

#include "absl/time/time.h"
#include "daemon/worker/device_context.h"
#include "runtime/plan_runner.h"

namespace hone {

// A plan that has been compiled, and found fit to launch.
struct BuiltPlan {
  std::shared_ptr<runtime::Module> module;
  runtime::BoundPlan bound;
  int64_t local_bytes = 0;  // The most local memory that any of its launches uses.
};

// Throws a CandidateFault where the plan is to blame.
BuiltPlan BuildPlan(const runtime::Device& device, runtime::ModuleCache& modules,
                    const v1::Plan& plan);

// A built plan that can be run and timed on the context's queue.
class LoadedPlan {
 public:
  LoadedPlan(DeviceContext& context, const BuiltPlan& built)
      : context_(context), runner_(built.module, built.bound) {}

  runtime::PlanRunner& runner() { return runner_; }
  bool has_run() const { return has_run_; }

  // Runs the launches after whatever is queued, and waits. Returns the time from the first one's
  // start to the last one's end. The gaps between launches are left out of a first run, in which a
  // driver may be compiling the next; on devices where they show the host's latency; and with a
  // `before_launch`, which queues what is to precede each launch. `after_launches` queues what is
  // to follow the last, and is not timed. Throws a CandidateFault.
  absl::Duration Run(
      std::span<const runtime::Memory> memory, const runtime::CallValues& values,
      const std::function<void()>& before_launch = {},
      const std::function<void()>& after_launches = [] {});

 private:
  DeviceContext& context_;
  runtime::PlanRunner runner_;
  bool has_run_ = false;
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_LOADED_PLAN_H_
