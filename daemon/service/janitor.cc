#include "daemon/service/janitor.h"

#include <condition_variable>
#include <mutex>

#include "absl/time/clock.h"
#include "daemon/log/log.h"
#include "daemon/store/retention.h"

namespace hone {

std::jthread StartJanitor(Database& database, Resolver resolver) {
  return std::jthread([&database, resolver](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    for (std::chrono::minutes wait(1);; wait = std::chrono::hours(24)) {
      std::condition_variable_any().wait_for(lock, stop, wait, [] { return false; });
      if (stop.stop_requested()) return;
      const v1::ListDevicesResponse known = resolver.devices.Known();
      const Usage usage{resolver.catalog.BuiltIn(),
                        resolver.catalog.TakeUsedIds(),
                        {known.devices().begin(), known.devices().end()}};
      if (const absl::Status status = Sweep(database, usage, absl::Now(), stop); !status.ok()) {
        Log(Severity::kWarning, "sweep_failed", {{"cause", std::string(status.message())}});
      }
    }
  });
}

}  // namespace hone
