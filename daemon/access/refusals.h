#ifndef HONE_DAEMON_ACCESS_REFUSALS_H_
#define HONE_DAEMON_ACCESS_REFUSALS_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <string>

#include "core/base/log.h"
#include "core/base/steady_clock.h"
#include "daemon/access/rate_limit.h"

namespace hone {

// Counts refused connections and calls. It logs at most one a second for each cause, so that a
// flood cannot fill the disk. Safe from any thread.
class Refusals {
 public:
  enum Cause : uint8_t { kCredentials, kRole, kRate, kCapacity, kWorker };

  void Note(Cause cause, const std::string& detail) {
    ++counts_[cause];
    if (log_limit_.Admit(kNames[cause], SteadyClock())) {
      Log(Severity::kWarning, "refused", {{"kind", kNames[cause]}, {"detail", detail}});
    }
  }

  std::map<std::string, int64_t> Counts() const {
    std::map<std::string, int64_t> counts;
    for (size_t k = 0; k < kNames.size(); ++k) counts[kNames[k]] = counts_[k];
    return counts;
  }

 private:
  static constexpr std::array kNames = {"credentials", "role", "rate", "capacity", "worker"};

  std::array<std::atomic<int64_t>, kNames.size()> counts_{};
  RateLimit log_limit_{1};
};

}  // namespace hone

#endif  // HONE_DAEMON_ACCESS_REFUSALS_H_
