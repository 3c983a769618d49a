#include "daemon/tuning/history.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <utility>

#include "core/base/status.h"
#include "core/search/recorded_history.h"

namespace hone {
namespace {

constexpr int kStudiesConsidered = 1000;
constexpr size_t kStudiesUsed = 8;
constexpr size_t kTrialsUsed = 2000;

// How far apart two studies are, in doublings of a size. A different device model, a different
// objective and a missing size each count as four doublings.
double Distance(const Study& study, const StoredStudy& other) {
  constexpr double kUnlike = 4;
  if (other.key == study.key()) return -1;
  double distance = other.device.name() == study.device().name() ? 0 : kUnlike;
  if (other.objective != study.objective()) distance += kUnlike;
  for (const auto& [name, value] : study.sizes()) {
    const auto found = other.sizes.find(name);
    distance += found == other.sizes.end()
                    ? kUnlike
                    : std::abs(std::log2((static_cast<double>(value) + 1) /
                                         (static_cast<double>(found->second) + 1)));
  }
  return distance;
}

// Takes the newest trial of each candidate. A failure with an older source is left out, since it
// says nothing about this one.
PastStudy ToPast(const Study& study, const std::vector<StoredTrial>& trials, bool retired_only) {
  PastStudy past;
  std::set<std::pair<std::string, Params>> seen;
  for (const StoredTrial& stored : std::views::reverse(trials)) {
    const bool same_source =
        std::ranges::count(study.workload().strategies, stored.strategy_key, &Strategy::key) > 0;
    if (!stored.median_score && !same_source) continue;
    if (retired_only && study.Find(stored.strategy_key, stored.params())) continue;
    if (!seen.emplace(stored.trial.strategy(), stored.params()).second) continue;
    past.push_back({stored.trial.strategy(), stored.params(), stored.median_score});
    if (past.size() == kTrialsUsed) break;
  }
  return past;
}

}  // namespace

absl::StatusOr<std::vector<PastStudy>> LoadHistory(ResultStore& store, const Study& study,
                                                   const RemoteStudies& remote) {
  HONE_ASSIGN_OR_RETURN(std::vector<StoredStudy> related,
                        store.TimedStudies(study.workload().name, kStudiesConsidered));
  std::set<std::string> remote_keys;
  for (const StoredStudy& other : remote.studies) {
    remote_keys.insert(other.key);
    if (std::ranges::count(related, other.key, &StoredStudy::key) == 0) related.push_back(other);
  }
  std::ranges::stable_sort(related, {},
                           [&](const StoredStudy& other) { return Distance(study, other); });
  std::vector<PastStudy> history;
  for (const StoredStudy& other : related) {
    HONE_ASSIGN_OR_RETURN(std::vector<StoredTrial> trials,
                          store.Trials(other.key, Samples::kWithout));
    if (remote_keys.contains(other.key)) {
      const std::vector<StoredTrial> more = remote.read_trials(other);
      trials.insert(trials.begin(), more.begin(), more.end());
    }
    PastStudy past = ToPast(study, trials, /*retired_only=*/other.key == study.key());
    if (!past.empty()) history.push_back(std::move(past));
    if (history.size() == kStudiesUsed) break;
  }
  return history;
}

PastStudy GivenHistory(const v1::PastStudy& given, const Study& study) {
  PastStudy past;
  for (const v1::PastTrial& trial : given.trials()) {
    past.push_back({trial.strategy(), {trial.params().begin(), trial.params().end()}});
    if (trial.has_seconds()) past.back().seconds = trial.seconds();
  }
  return AdaptHistory(past, study.spaces());
}

}  // namespace hone
