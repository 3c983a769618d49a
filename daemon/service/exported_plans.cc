#include "daemon/service/exported_plans.h"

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
using Driver = std::pair<std::string, std::string>;  // The platform and the version.
using DriversByCandidate = std::map<NamedCandidate, std::set<Driver>>;

// The results of all studies with one device name and one set of sizes.
struct ResultsAtSizes {
  std::vector<StoredStudy> timed;  // The studies of the default objective, the preferred first.
  v1::Device device;
  DriversByCandidate passed;
  std::set<NamedCandidate> failed;
  bool reference_failed = false;
};

struct DeviceResults {
  // A driver under which a candidate has failed at any sizes may miscompile it here too, so the
  // candidate must have passed here under each such driver.
  bool Allows(const ResultsAtSizes& here, const NamedCandidate& candidate) const {
    if (here.failed.contains(candidate)) return false;
    const auto failures = failed.find(candidate);
    if (failures == failed.end()) return true;
    const auto passes = here.passed.find(candidate);
    return passes != here.passed.end() && std::ranges::includes(passes->second, failures->second);
  }

  std::map<Sizes, ResultsAtSizes> by_sizes;
  DriversByCandidate failed;
};

absl::Status AddResults(ResultStore& results, const Study& study, const StoredStudy& stored,
                        DeviceResults& device) {
  ResultsAtSizes& here = device.by_sizes[study.sizes()];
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

// Returns the study's answer, if it has a checked one.
absl::StatusOr<std::optional<v1::Best>> CheckedAnswer(ResultStore& results, const Study& study) {
  absl::StatusOr<v1::Best> best = FindBest(results, study);
  if (absl::IsFailedPrecondition(best.status())) return std::nullopt;
  HONE_RETURN_IF_ERROR(best.status());
  return best->checked() ? std::optional(*std::move(best)) : std::nullopt;
}

ExportedStudy ToExported(const std::shared_ptr<const Workload>& workload, const Study& study,
                         const NamedCandidate& candidate, const v1::Verification& verification) {
  return {.workload = workload,
          .sizes = study.sizes(),
          .device = study.device(),
          .strategy = candidate.first,
          .params = candidate.second,
          .fails_elsewhere = verification.failed_at_other_sizes()};
}

// Lists the study's trials that may be served, the fastest first.
absl::StatusOr<std::vector<StoredTrial>> ServableTrials(ResultStore& results, const Study& study) {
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

// Chooses the first pin or winner that `device` allows. If there are pins or winners but it allows
// none of them, chooses the fastest other trial that it allows.
absl::StatusOr<ExportedStudy> ChoosePlan(ResultStore& results,
                                         const std::shared_ptr<const Workload>& workload,
                                         const DeviceResults& device, const Sizes& sizes) {
  const ResultsAtSizes& here = device.by_sizes.at(sizes);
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
      return ToExported(workload, *study, winner, best->verification());
  }
  if (!has_winner) answered.clear();
  for (const std::shared_ptr<const Study>& study : answered) {
    HONE_ASSIGN_OR_RETURN(const std::vector<StoredTrial> others, ServableTrials(results, *study));
    for (const StoredTrial& other : others) {
      const NamedCandidate next(other.trial.strategy(), other.params());
      if (device.Allows(here, next))
        return ToExported(workload, *study, next, other.trial.verification());
    }
  }
  return ExportedStudy{.workload = workload,
                       .sizes = sizes,
                       .device = here.device,
                       .failed = {here.failed.begin(), here.failed.end()},
                       .reference_failed = here.reference_failed};
}

}  // namespace

absl::StatusOr<std::vector<ExportedStudy>> ListExportedPlans(
    ResultStore& results, const std::shared_ptr<const Workload>& workload) {
  HONE_ASSIGN_OR_RETURN(std::vector<StoredStudy> studies, results.AllStudies(workload->name));
  std::ranges::stable_sort(studies, {}, &StoredStudy::cache_mode);
  std::map<std::string, DeviceResults> devices;
  for (const StoredStudy& stored : studies) {
    if (RulesOf(stored.objective).Measure().uses_bands) continue;  // The header cannot run bands.
    const std::shared_ptr<const Study> study = RecreateStudy(workload, stored);
    if (study == nullptr) continue;
    HONE_RETURN_IF_ERROR(AddResults(results, *study, stored, devices[stored.device.name()]));
  }
  std::vector<ExportedStudy> all;
  for (const auto& [name, device] : devices) {
    for (const auto& [sizes, here] : device.by_sizes) {
      HONE_ASSIGN_OR_RETURN(ExportedStudy plan, ChoosePlan(results, workload, device, sizes));
      if (!plan.strategy.empty() || !plan.failed.empty() || plan.reference_failed) {
        all.push_back(std::move(plan));
      }
    }
  }
  if (std::ranges::all_of(all, &std::string::empty, &ExportedStudy::strategy)) all.clear();
  return all;
}

}  // namespace hone
