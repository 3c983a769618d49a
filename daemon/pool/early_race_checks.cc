#include "daemon/pool/early_race_checks.h"

#include <algorithm>
#include <utility>

namespace hone {

void EarlyRaceChecks::RunOnly(const std::vector<Candidate>& candidates,
                              const Simulator& simulator) {
  std::erase_if(
      checks_, [&](const auto& check) { return std::ranges::count(candidates, check.first) == 0; });
  for (const Candidate& candidate : candidates) {
    if (checks_.contains(candidate)) continue;
    std::packaged_task task([simulator, candidate](const std::stop_token& unwanted) {
      std::stop_source either;
      const auto cancel = [&either] { either.request_stop(); };
      const std::stop_callback with_the_job(simulator.stop, cancel);
      const std::stop_callback with_the_thread(unwanted, cancel);
      Simulator own = simulator;
      own.stop = either.get_token();
      return RaceChecker(std::move(own), candidate).Run();
    });
    Check& check = checks_[candidate];
    check.outcome = task.get_future();
    check.thread = std::jthread(std::move(task));
  }
}

std::optional<absl::StatusOr<RaceOutcome>> EarlyRaceChecks::Take(const Candidate& candidate) {
  auto entry = checks_.extract(candidate);
  if (entry.empty()) return std::nullopt;
  return entry.mapped().outcome.get();
}

}  // namespace hone
