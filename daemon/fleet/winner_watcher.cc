#include "daemon/fleet/winner_watcher.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "daemon/fleet/wire.h"
#include "daemon/scheduler/scheduler_state.h"

namespace hone::fleet {
namespace {

constexpr absl::Duration kWatchTick = absl::Milliseconds(100);
// The first two requests are a lease apart, and each later gap is twice as long.
constexpr int kMostRequests = 10;

}  // namespace

bool WasComparedHere(const StoredTrial& stored) {
  return !stored.passed() ||
         std::ranges::count(stored.trial.samples(), v1::PHASE_FINAL, &v1::Sample::phase) > 0;
}

bool WinnerWatcher::Read(const Delivery& delivery) {
  const std::optional<wire::Report> report = ParseReport(delivery.body);
  if (!report || !report->has_winner()) return delivery.body.empty();
  const wire::Candidate& candidate = report->winner().candidate();
  const std::optional<StoredStudy> study =
      store_.FindStudy(LastToken(delivery.subject)).value_or(std::nullopt);
  if (!study) return true;
  const std::optional<StoredTrial> trial =
      store_.FindTrial(study->key, candidate.strategy_key(), ParamsOf(candidate))
          .value_or(std::nullopt);
  if (trial && !IsRemoteFailure(*trial) && WasComparedHere(*trial)) return true;

  v1::StudySelector selector;
  selector.set_workload(report->winner().workload_id());
  selector.mutable_sizes()->insert(study->sizes.begin(), study->sizes.end());
  selector.set_device(study->device.name());
  selector.set_cache_mode(study->cache_mode);
  selector.set_objective(study->objective);
  const std::scoped_lock lock(mutex_);
  pending_[study->key] = {selector};
  return true;
}

void WinnerWatcher::Forget(const std::string& study_key) {
  const std::scoped_lock lock(mutex_);
  pending_.erase(study_key);
}

std::map<std::string, v1::StudySelector> WinnerWatcher::TakeDue() {
  const absl::Duration lease = link_.lease();
  const absl::Time now = SteadyNow();
  const std::scoped_lock lock(mutex_);
  std::erase_if(pending_, [](const auto& entry) { return entry.second.attempts == kMostRequests; });
  std::map<std::string, v1::StudySelector> due;
  for (auto& [key, check] : pending_) {
    if (check.due > now) continue;
    due[key] = check.selector;
    check.due = now + lease * (1 << check.attempts++);
  }
  return due;
}

void WinnerWatcher::Run(const std::stop_token& stop, const Fleet::FindStudy& find_study,
                        const Fleet::RequestCheck& request_check) {
  TopicReader reader(link_, StreamTopic::Winners(">"),
                     [&](const Delivery& delivery) { return Read(delivery); });
  absl::Time next_probe = SteadyNow() + link_.lease();
  while (!stop.stop_requested()) {
    if (!reader.Poll(kWatchTick)) {
      absl::SleepFor(kWatchTick);
      continue;
    }
    if (SteadyNow() >= next_probe) {
      reader.CatchUp(SteadyNow() + link_.timeout());
      next_probe = SteadyNow() + link_.lease();
    }
    for (const auto& [key, selector] : TakeDue()) {
      if (stop.stop_requested()) return;
      // This finds only a version of the workload that the node holds.
      const absl::StatusOr<std::shared_ptr<const Study>> study = find_study(selector);
      study.ok() && (*study)->key() == key ? request_check(**study) : Forget(key);
    }
  }
}

}  // namespace hone::fleet
