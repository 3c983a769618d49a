#ifndef HONE_DAEMON_SERVICE_PROFILER_H_
#define HONE_DAEMON_SERVICE_PROFILER_H_

#include <functional>

#include "daemon/scheduler/scheduler.h"
#include "daemon/service/resolver.h"
#include "daemon/store/explanations.h"

namespace hone {

// The GetProfile call, apart from gRPC. Safe from any thread.
class Profiler {
 public:
  // The references must outlive it, and the scheduler's jobs.
  Profiler(Resolver resolver, ResultStore& results, ExplanationStore& explanations,
           Scheduler& scheduler)
      : resolver_(resolver),
        results_(results),
        explanations_(explanations),
        scheduler_(scheduler) {}

  absl::StatusOr<v1::GetProfileResponse> GetProfile(const v1::GetProfileRequest& request,
                                                    const std::function<bool()>& caller_left);

 private:
  const Resolver resolver_;
  ResultStore& results_;
  ExplanationStore& explanations_;
  Scheduler& scheduler_;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_PROFILER_H_
