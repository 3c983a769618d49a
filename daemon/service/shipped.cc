#include "daemon/service/shipped.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/status.h"
#include "core/objective/objective.h"
#include "daemon/store/versions.h"
#include "daemon/tuning/answer.h"
#include "daemon/tuning/gate.h"

namespace hone {
namespace {

using NamedCandidate = std::pair<std::string, Params>;
using Driver = std::pair<std::string, std::string>;  // Its platform and version.
using DriversByCandidate = std::map<NamedCandidate, std::set<Driver>>;

// What the studies of one device name say at some sizes.
struct Findings {
  std::vector<StoredStudy> timed;  // Those of the default objective, in the order of preference.
  v1::Device device;
  DriversByCandidate passed;
  std::set<NamedCandidate> failed;
  bool reference_failed = false;
};

struct DeviceFindings {
  // A driver that a candidate has failed under, at any sizes, may miscompile it at these too.
  bool Allows(const Findings& here, const NamedCandidate& candidate) const {
    if (here.failed.contains(candidate)) return false;
    const auto failures = failed.find(candidate);
    if (failures == failed.end()) return true;
    const auto passes = here.passed.find(candidate);
    return passes != here.passed.end() && std::ranges::includes(passes->second, failures->second);
  }

  std::map<Sizes, Findings> by_sizes;
  DriversByCandidate failed;
};

absl::Status AddFindings(ResultStore& results, const Study& study, const StoredStudy& stored,
                         DeviceFindings& device) {
  Findings& here = device.by_sizes[study.sizes()];
  here.device = study.device();
  if (study.objective() == kDefaultObjective) here.timed.push_back(stored);
  HONE_ASSIGN_OR_RETURN(const std::string reference_failure, results.ReferenceFailure(study.key()));
  here.reference_failed = here.reference_failed || !reference_failure.empty();
  const Driver driver(study.device().platform(), study.device().driver_version());
  HONE_ASSIGN_OR_RETURN(const std::vector<StoredTrial> trials,
                        results.Trials(study.key(), Samples::kWithout));
  for (const StoredTrial& trial : trials) {
    const std::optional<Candidate> found = study.Find(trial.strategy_key, trial.params());
    if (!found) continue;
    const NamedCandidate candidate(study.StrategyOf(*found).name, trial.params());
    (trial.passed() ? here.passed : device.failed)[candidate].insert(driver);
    if (!trial.passed()) here.failed.insert(candidate);
  }
  return absl::OkStatus();
}

// The study's answer, if it has one that is checked.
absl::StatusOr<std::optional<v1::Best>> CheckedAnswer(ResultStore& results, const Study& study) {
  absl::StatusOr<v1::Best> best = FindBest(results, study);
  if (absl::IsFailedPrecondition(best.status())) return std::nullopt;
  HONE_RETURN_IF_ERROR(best.status());
  return best->checked() ? std::optional(*std::move(best)) : std::nullopt;
}

ExportedStudy ShippedOf(const std::shared_ptr<const Workload>& workload, const Study& study,
                        const NamedCandidate& candidate, const v1::Verification& verification) {
  return {.workload = workload,
          .sizes = study.sizes(),
          .device = study.device(),
          .strategy = candidate.first,
          .params = candidate.second,
          .fails_elsewhere = verification.failed_at_other_sizes()};
}

// The study's trials that may be served, the fastest first.
absl::StatusOr<std::vector<StoredTrial>> RunnersUp(ResultStore& results, const Study& study) {
  HONE_ASSIGN_OR_RETURN(const Gate gate, Gate::Read(results, study));
  HONE_ASSIGN_OR_RETURN(std::vector<StoredTrial> trials,
                        results.Trials(study.key(), Samples::kWithout));
  std::erase_if(trials, [&](const StoredTrial& trial) {
    const std::optional<Candidate> candidate = study.Find(trial.strategy_key, trial.params());
    return !candidate || !trial.median_score || !gate.MayServe(*candidate, trial);
  });
  std::ranges::stable_sort(trials, {}, &StoredTrial::median_score);
  return trials;
}

// The first pin or winner that is allowed. If there are some but none is, the next that has passed.
absl::StatusOr<ExportedStudy> ChoosePlan(ResultStore& results,
                                         const std::shared_ptr<const Workload>& workload,
                                         const DeviceFindings& device, const Sizes& sizes) {
  const Findings& here = device.by_sizes.at(sizes);
  std::vector<std::shared_ptr<const Study>> answered;
  bool has_winner = false;
  for (const StoredStudy& stored : here.timed) {
    const std::shared_ptr<const Study> study = RecreateStudy(workload, stored);
    if (study == nullptr) continue;
    HONE_ASSIGN_OR_RETURN(const std::optional<v1::Best> best, CheckedAnswer(results, *study));
    if (!best) continue;
    answered.push_back(study);
    if (best->provenance() != v1::PROVENANCE_TUNED && best->provenance() != v1::PROVENANCE_PINNED) {
      continue;
    }
    has_winner = true;
    const NamedCandidate winner(best->strategy(), {best->params().begin(), best->params().end()});
    if (device.Allows(here, winner))
      return ShippedOf(workload, *study, winner, best->verification());
  }
  if (!has_winner) answered.clear();
  for (const std::shared_ptr<const Study>& study : answered) {
    HONE_ASSIGN_OR_RETURN(const std::vector<StoredTrial> others, RunnersUp(results, *study));
    for (const StoredTrial& other : others) {
      const NamedCandidate next(other.trial.strategy(), other.params());
      if (device.Allows(here, next))
        return ShippedOf(workload, *study, next, other.trial.verification());
    }
  }
  return ExportedStudy{.workload = workload,
                       .sizes = sizes,
                       .device = here.device,
                       .failed = {here.failed.begin(), here.failed.end()},
                       .reference_failed = here.reference_failed};
}

}  // namespace

absl::StatusOr<std::vector<ExportedStudy>> ListShipped(
    ResultStore& results, const std::shared_ptr<const Workload>& workload) {
  HONE_ASSIGN_OR_RETURN(std::vector<StoredStudy> studies, results.AllStudies(workload->name));
  std::ranges::stable_sort(studies, {}, &StoredStudy::cache_mode);
  std::map<std::string, DeviceFindings> devices;
  for (const StoredStudy& stored : studies) {
    if (RulesOf(stored.objective).Measure().uses_bands) continue;  // The header cannot run bands.
    const std::shared_ptr<const Study> study = RecreateStudy(workload, stored);
    if (study == nullptr) continue;
    HONE_RETURN_IF_ERROR(AddFindings(results, *study, stored, devices[stored.device.name()]));
  }
  std::vector<ExportedStudy> all;
  for (const auto& [name, device] : devices) {
    for (const auto& [sizes, here] : device.by_sizes) {
      HONE_ASSIGN_OR_RETURN(ExportedStudy shipped, ChoosePlan(results, workload, device, sizes));
      if (!shipped.strategy.empty() || !shipped.failed.empty() || shipped.reference_failed) {
        all.push_back(std::move(shipped));
      }
    }
  }
  if (std::ranges::all_of(all, &std::string::empty, &ExportedStudy::strategy)) all.clear();
  return all;
}

}  // namespace hone
