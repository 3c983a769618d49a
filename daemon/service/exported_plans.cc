#include "daemon/service/exported_plans.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/status.h"
#include "core/objective/objective.h"
#include "daemon/range/range_summary.h"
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
  // A study of the default objective for each driver and cache mode, the preferred first.
  std::vector<std::pair<std::pair<Driver, v1::CacheMode>, std::shared_ptr<const Study>>>
      one_of_each_range;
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
                         const NamedCandidate& candidate, bool is_neighbor,
                         const BinarySource& compile) {
  return {.workload = workload,
          .sizes = study.sizes(),
          .device = study.device(),
          .strategy = candidate.first,
          .params = candidate.second,
          .is_neighbor = is_neighbor,
          .compile = compile};
}

// Whether the header can hold the candidate's code. It always can without a target.
bool HasCode(const Study& study, const NamedCandidate& named, const BinarySource& compile) {
  const auto strategy =
      std::ranges::find(study.workload().strategies, named.first, &Strategy::name);
  if (strategy == study.workload().strategies.end() || strategy->target.empty()) return true;
  const std::optional<Candidate> candidate = study.Find(strategy->key, named.second);
  if (!candidate || !compile) return false;
  const absl::StatusOr<v1::Plan> plan = study.PlanOf(*candidate);
  return plan.ok() && compile(study.device(), *plan).ok();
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

// Chooses the first checked answer that `device` allows, and else the fastest other trial that it
// does.
absl::StatusOr<ExportedStudy> ChoosePlan(ResultStore& results,
                                         const std::shared_ptr<const Workload>& workload,
                                         const DeviceResults& device, const Sizes& sizes,
                                         const BinarySource& compile, bool& has_any_winner) {
  const ResultsAtSizes& here = device.by_sizes.at(sizes);
  std::vector<std::shared_ptr<const Study>> studies;
  bool has_winner = false;
  for (const StoredStudy& stored : here.timed) {
    const std::shared_ptr<const Study> study = RecreateStudy(workload, stored);
    if (study == nullptr) continue;
    studies.push_back(study);
    HONE_ASSIGN_OR_RETURN(const std::optional<v1::Best> best, CheckedAnswer(results, *study));
    if (!best || (best->provenance() != v1::PROVENANCE_TUNED &&
                  best->provenance() != v1::PROVENANCE_PINNED)) {
      continue;
    }
    has_winner = has_any_winner = true;
    const NamedCandidate winner(best->strategy(), {best->params().begin(), best->params().end()});
    if (device.Allows(here, winner) && HasCode(*study, winner, compile)) {
      return ToExported(workload, *study, winner, !best->verification().failed_at_other_sizes(),
                        compile);
    }
  }
  for (const std::shared_ptr<const Study>& study : studies) {
    HONE_ASSIGN_OR_RETURN(const std::vector<StoredTrial> others, ServableTrials(results, *study));
    for (const StoredTrial& other : others) {
      const NamedCandidate next(other.trial.strategy(), other.params());
      if (!device.Allows(here, next) || !HasCode(*study, next, compile)) continue;
      return ToExported(workload, *study, next,
                        has_winner && !other.trial.verification().failed_at_other_sizes(), compile);
    }
  }
  return ExportedStudy{.workload = workload,
                       .sizes = sizes,
                       .device = here.device,
                       .failed = {here.failed.begin(), here.failed.end()},
                       .reference_failed = here.reference_failed};
}

// Gives the portfolio of the most preferred study that has one. A member that has failed under any
// of the device's drivers is marked as failed.
absl::StatusOr<std::optional<ExportedStudy>> ChoosePortfolio(
    ResultStore& results, const std::shared_ptr<const Workload>& workload,
    const DeviceResults& device, const BinarySource& compile) {
  for (const auto& [kind, study] : device.one_of_each_range) {
    HONE_ASSIGN_OR_RETURN(const auto served, FindPortfolio(results, *study));
    if (!served) continue;
    auto portfolio = std::make_shared<v1::Portfolio>(served->message());
    for (v1::Member& member : *portfolio->mutable_members()) {
      for (const auto& [candidate, drivers] : device.failed) {
        const auto strategy =
            std::ranges::find(workload->strategies, candidate.first, &Strategy::name);
        if (IsTrialOf(member, strategy->key, candidate.second)) member.set_failure("it has failed");
      }
    }
    return ExportedStudy{.workload = workload,
                         .sizes = study->sizes(),
                         .device = study->device(),
                         .portfolio = portfolio,
                         .compile = compile};
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<std::vector<ExportedStudy>> ListExportedPlans(
    ResultStore& results, const std::shared_ptr<const Workload>& workload,
    const BinarySource& compile) {
  HONE_ASSIGN_OR_RETURN(std::vector<StoredStudy> studies, results.AllStudies(workload->name));
  std::ranges::stable_sort(studies, {}, &StoredStudy::cache_mode);
  std::map<std::string, DeviceResults> devices;
  for (const StoredStudy& stored : studies) {
    if (RulesOf(stored.objective).Measure().uses_bands) continue;  // The header cannot run bands.
    const std::shared_ptr<const Study> study = RecreateStudy(workload, stored);
    if (study == nullptr) continue;
    HONE_RETURN_IF_ERROR(AddResults(results, *study, stored, devices[stored.device.name()]));
    auto& ranges = devices[stored.device.name()].one_of_each_range;
    const std::pair kind(Driver(stored.device.platform(), stored.device.driver_version()),
                         stored.cache_mode);
    const auto is_of_this_kind = [&](const auto& range) { return range.first == kind; };
    if (stored.objective == kDefaultObjective && std::ranges::none_of(ranges, is_of_this_kind)) {
      ranges.emplace_back(kind, study);
    }
  }
  std::vector<ExportedStudy> all;
  bool has_winner = false;
  for (const auto& [name, device] : devices) {
    HONE_ASSIGN_OR_RETURN(std::optional<ExportedStudy> portfolio,
                          ChoosePortfolio(results, workload, device, compile));
    has_winner = has_winner || portfolio;
    if (portfolio) all.push_back(*std::move(portfolio));
    for (const auto& [sizes, here] : device.by_sizes) {
      HONE_ASSIGN_OR_RETURN(ExportedStudy plan,
                            ChoosePlan(results, workload, device, sizes, compile, has_winner));
      if (!plan.strategy.empty() || !plan.failed.empty() || plan.reference_failed) {
        all.push_back(std::move(plan));
      }
    }
  }
  const auto is_empty = [](const ExportedStudy& each) {
    return each.strategy.empty() && !each.portfolio;
  };
  if (!has_winner || std::ranges::all_of(all, is_empty)) all.clear();
  return all;
}

}  // namespace hone
