#include "daemon/service/janitor.h"

#include "absl/time/clock.h"
#include "core/base/log.h"
#include "core/base/periodic.h"
#include "daemon/store/retention.h"

namespace hone {

std::jthread StartJanitor(Database& database, Resolver resolver) {
  const auto sweep = [&database, resolver](const std::stop_token& stop) {
    const WorkloadUsage usage{resolver.catalog.BuiltIn(), resolver.catalog.TakeUsedIds()};
    if (const absl::Status status = Sweep(database, usage, absl::Now(), stop); !status.ok()) {
      Log(Severity::kWarning, "sweep_failed", {{"cause", std::string(status.message())}});
    }
  };
  return RunPeriodically(std::chrono::minutes(1), std::chrono::hours(24), sweep);
}

}  // namespace hone
