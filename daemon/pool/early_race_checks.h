#ifndef HONE_DAEMON_POOL_EARLY_RACE_CHECKS_H_
#define HONE_DAEMON_POOL_EARLY_RACE_CHECKS_H_

#include <future>
#include <map>
#include <optional>
#include <thread>
#include <vector>

#include "daemon/pool/race_checker.h"

namespace hone {

// Race checks that run on threads of their own, before it is known which of them will be needed.
// Those that are left are cancelled on destruction. Used from one thread.
class EarlyRaceChecks {
 public:
  // Cancels the checks of all other candidates, and starts those that are missing. What `simulator`
  // refers to must outlive this object, and be safe from other threads.
  void RunOnly(const std::vector<Candidate>& candidates, const Simulator& simulator);
  // Waits for the candidate's check, if it has one.
  std::optional<absl::StatusOr<RaceOutcome>> Take(const Candidate& candidate);

 private:
  struct Check {
    std::future<absl::StatusOr<RaceOutcome>> outcome;
    std::jthread thread;
  };

  std::map<Candidate, Check> checks_;
};

}  // namespace hone

#endif  // HONE_DAEMON_POOL_EARLY_RACE_CHECKS_H_
