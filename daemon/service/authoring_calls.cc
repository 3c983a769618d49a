// The calls Try, Test and Compare.

#include <cmath>

#include "absl/cleanup/cleanup.h"
#include "core/base/durations.h"
#include "core/base/status.h"
#include "core/workload/describe.h"
#include "core/workload/device_identity.h"
#include "core/workload/named_reference.h"
#include "daemon/authoring/comparison.h"
#include "daemon/authoring/testing.h"
#include "daemon/authoring/trying.h"
#include "daemon/service/handlers.h"
#include "daemon/service/range_calls.h"

namespace hone {
namespace {

constexpr double kDefaultMaxSlowdown = 0.05;

template <typename Response>
using Sender = std::function<absl::Status(const Response&)>;

// Runs `work` as a task on the study's device. The task may outlive the call, so `work` must own
// what it uses, and what it sends after the call has ended goes nowhere.
template <typename Response>
absl::Status RunOnWorkbench(
    Scheduler& scheduler, ResultStore& results, const Study& study, const v1::TuneOptions& asked,
    std::function<bool(const Response&)> write, const std::function<bool()>& caller_left,
    std::function<absl::Status(const Study&, const Workbench&, const Sender<Response>&)> work) {
  struct Outlet {
    Mutex mutex;
    std::function<bool(const Response&)> write;
  };
  const auto outlet = std::make_shared<Outlet>();
  outlet->write = std::move(write);
  const absl::Cleanup close = [&] {
    const MutexLock lock(outlet->mutex);
    outlet->write = nullptr;
  };
  const Sender<Response> send = [outlet](const Response& response) {
    const MutexLock lock(outlet->mutex);
    return outlet->write && outlet->write(response) ? absl::OkStatus()
                                                    : absl::CancelledError("the call broke off");
  };
  HONE_ASSIGN_OR_RETURN(const JobOptions options, ToJobOptions(asked));
  const auto task = [=, &results](const Study& at, JobDevice& device, JobTag job) {
    Workbench bench{options, device, results, job};
    if constexpr (requires(Response response) { response.step(); }) {
      bench.announce = [&](const std::string& step) {
        Response response;
        response.set_step(step);
        return send(response);
      };
    }
    return work(at, bench, send);
  };
  return scheduler.RunTask(study, task, caller_left, asked);
}

absl::Status RefuseCallersWorkload(const Workload& workload) {
  if (!workload.caller) return absl::OkStatus();
  return FailedPrecondition(
      workload.name,
      " takes its data from the program that called hone.tune; have that save() it as a folder");
}

// Fills in what the request leaves to its trial, and gives that trial's inputs.
absl::StatusOr<std::optional<uint64_t>> ApplyTrial(Catalog& catalog, DeviceList& devices,
                                                   ResultStore& results, v1::TryRequest& request) {
  HONE_ASSIGN_OR_RETURN(const auto workload, catalog.Find(request.study().workload()));
  HONE_ASSIGN_OR_RETURN(const StoredStudy earlier, results.StudyOfTrial(request.trial_id()));
  if (earlier.workload_name != workload->name) {
    return Invalid("trial ", request.trial_id(), " is one of ", earlier.workload_name, ", not of ",
                   workload->name);
  }
  HONE_ASSIGN_OR_RETURN(const StoredTrial stored,
                        results.Trial(earlier.key, request.trial_id(), Samples::kWithout));
  const v1::Trial& trial = stored.trial;
  v1::StudySelector& selector = *request.mutable_study();
  if (selector.dataset().empty()) {
    if (selector.sizes().empty()) selector.set_dataset(trial.failed_on().dataset());
    for (const auto& [name, value] : earlier.sizes) {
      if (workload->default_sizes.contains(name)) selector.mutable_sizes()->insert({name, value});
    }
  }
  selector.set_cache_mode(earlier.cache_mode);
  selector.set_objective(earlier.objective);
  HONE_ASSIGN_OR_RETURN(const v1::ListDevicesResponse listed, devices.List());
  for (const v1::Device& device : listed.devices()) {
    if (selector.device().empty() && device.name() == earlier.device.name() &&
        device.platform() == earlier.device.platform()) {
      selector.set_device(absl::StrCat(device.index()));
    }
  }
  if (request.strategy().empty()) request.set_strategy(trial.strategy());
  // An edit may have removed a parameter, and one that follows the sizes may have another value.
  HONE_ASSIGN_OR_RETURN(const auto study, catalog.FindStudy(selector));
  for (const Space& space : study->spaces()) {
    for (const Parameter& parameter : space.parameters()) {
      if (space.name() == request.strategy() && parameter.values.size() > 1 &&
          trial.params().contains(parameter.name)) {
        request.mutable_params()->insert({parameter.name, trial.params().at(parameter.name)});
      }
    }
  }
  if (!request.options().has_timeout())
    *request.mutable_options()->mutable_timeout() = ToProto(stored.timeout);
  if (!trial.has_failed_on() || request.options().has_seed()) return std::nullopt;
  return trial.failed_on().seed();
}

using Workloads = std::vector<std::shared_ptr<const Workload>>;

absl::StatusOr<Workloads> WorkloadsOf(Catalog& catalog, const v1::Version& version) {
  Workloads workloads;
  for (const std::string& given : version.workloads()) {
    HONE_ASSIGN_OR_RETURN(workloads.emplace_back(), catalog.Find(given));
  }
  return workloads;
}

// Gives the old and the new workload.
absl::StatusOr<Workloads> PairWorkloads(Catalog& catalog, const v1::CompareRequest& request) {
  HONE_ASSIGN_OR_RETURN(const Workloads old_ones, WorkloadsOf(catalog, request.old_version()));
  HONE_ASSIGN_OR_RETURN(const Workloads new_ones, WorkloadsOf(catalog, request.new_version()));
  Workloads pairs;
  for (const auto& old_one : old_ones) {
    for (const auto& new_one : new_ones) {
      if (old_one->name == new_one->name || old_ones.size() * new_ones.size() == 1)
        pairs.insert(pairs.end(), {old_one, new_one});
    }
  }
  if (pairs.size() == 2) return pairs;
  return Invalid("the two sides have ", pairs.size() / 2,
                 " workloads of the same name, and must have one; `hone export --workload NAME` "
                 "writes an archive of one");
}

absl::StatusOr<ComparedSide> SideOf(Catalog& catalog, v1::StudySelector selector,
                                    const Workload& workload, const v1::Version& version) {
  HONE_RETURN_IF_ERROR(RefuseCallersWorkload(workload));
  selector.set_workload(workload.id);
  ComparedSide side;
  HONE_ASSIGN_OR_RETURN(side.study, catalog.FindStudy(selector));
  for (const v1::ArchivedAnswer& answer : version.answers()) {
    if (answer.study_id() != SharedKey(side.study->key(), side.study->device())) continue;
    const auto candidate = FindByName(*side.study, answer.strategy(), answer.params());
    if (candidate.ok()) side.given = *candidate;
  }
  return side;
}

}  // namespace

absl::Status Handlers::Try(const v1::TryRequest& asked,
                           std::function<bool(const v1::TryResponse&)> write,
                           const std::function<bool()>& caller_left) {
  v1::TryRequest request = asked;
  TryTask task{.with_files = request.with_files(),
               .visits_siblings = !request.has_trial_id() && request.study().dataset().empty(),
               .compile = std::bind_front(&Binaries::Get, &binaries_)};
  if (request.has_trial_id()) {
    HONE_ASSIGN_OR_RETURN(task.seed, ApplyTrial(catalog_, devices_, results_, request));
  }
  HONE_ASSIGN_OR_RETURN(const auto study, catalog_.FindStudy(request.study(), task.result));
  HONE_RETURN_IF_ERROR(RefuseCallersWorkload(study->workload()));
  HONE_ASSIGN_OR_RETURN(task.candidate, FindByName(*study, request.strategy(), request.params()));
  return RunOnWorkbench<v1::TryResponse>(
      scheduler_, results_, *study, request.options(), std::move(write), caller_left,
      [task](const Study& at, const Workbench& bench, const auto& send) {
        return TryCandidate(at, task, bench, send);
      });
}

absl::Status Handlers::Test(const v1::TestRequest& request,
                            std::function<bool(const v1::TestResponse&)> write,
                            const std::function<bool()>& caller_left) {
  HONE_ASSIGN_OR_RETURN(const auto workload, catalog_.Find(request.study().workload()));
  HONE_RETURN_IF_ERROR(RefuseCallersWorkload(*workload));
  // A test takes its sizes as a job does.
  v1::TuneRequest like_a_job;
  *like_a_job.mutable_study() = request.study();
  if (request.has_range()) *like_a_job.mutable_range() = request.range();
  HONE_ASSIGN_OR_RETURN(like_a_job, WithDatasetsAsRange(catalog_, std::move(like_a_job)));
  v1::StudySelector selector = like_a_job.study();
  if (like_a_job.has_range()) {
    HONE_ASSIGN_OR_RETURN(selector, SelectStudyOfRange(catalog_, selector, like_a_job));
  }
  v1::TestResult known;
  HONE_ASSIGN_OR_RETURN(const auto study, catalog_.FindStudy(selector, known));
  v1::TuneOptions options = request.options();
  options.set_seed(options.seed());
  return RunOnWorkbench<v1::TestResponse>(
      scheduler_, results_, *study, options, std::move(write), caller_left,
      [like_a_job, known](const Study& at, const Workbench& bench, const auto& send) {
        v1::TestResponse response;
        HONE_ASSIGN_OR_RETURN(
            *response.mutable_result(),
            TestWorkload(at, like_a_job.has_range() ? &like_a_job.range() : nullptr, bench));
        response.mutable_result()->mutable_notices()->MergeFrom(known.notices());
        return send(response);
      });
}

absl::Status Handlers::Compare(const v1::CompareRequest& request,
                               std::function<bool(const v1::CompareResponse&)> write,
                               const std::function<bool()>& caller_left) {
  const double max_slowdown =
      request.has_max_slowdown() ? request.max_slowdown() : kDefaultMaxSlowdown;
  if (!std::isfinite(max_slowdown) || max_slowdown < 0)
    return Invalid("the slowdown to allow must be a number, and not negative");
  HONE_ASSIGN_OR_RETURN(const Workloads pair, PairWorkloads(catalog_, request));
  HONE_ASSIGN_OR_RETURN(const ComparedSide new_side,
                        SideOf(catalog_, request.selector(), *pair[1], request.new_version()));
  // An edit of the default sizes is no slowdown, so both have the new ones.
  v1::StudySelector selector = request.selector();
  for (const auto& [name, value] : new_side.study->sizes()) {
    if (pair[0]->default_sizes.contains(name)) selector.mutable_sizes()->insert({name, value});
  }
  HONE_ASSIGN_OR_RETURN(const ComparedSide old_side,
                        SideOf(catalog_, selector, *pair[0], request.old_version()));
  return RunOnWorkbench<v1::CompareResponse>(
      scheduler_, results_, *old_side.study, request.options(), std::move(write), caller_left,
      [=](const Study& /*study*/, const Workbench& bench, const auto& send) {
        v1::CompareResponse response;
        HONE_ASSIGN_OR_RETURN(*response.mutable_result(),
                              CompareVersions(old_side, new_side, max_slowdown, bench));
        return send(response);
      });
}

}  // namespace hone
