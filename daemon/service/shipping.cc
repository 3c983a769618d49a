#include "daemon/service/shipping.h"

#include "core/header/header.h"
#include "daemon/service/shipped.h"
#include "daemon/store/export.h"
#include "daemon/store/import.h"
#include "daemon/store/workloads.h"
#include "daemon/tuning/answer.h"
#include "daemon/tuning/check.h"
#include "daemon/tuning/gate.h"
#include "daemon/tuning/winner.h"

namespace hone {
namespace {

absl::StatusOr<int64_t> TrialToPin(ResultStore& results, const Study& study,
                                   const v1::PinRequest& request) {
  if (!request.has_trial_id()) {
    HONE_ASSIGN_OR_RETURN(const v1::Best best, FindBest(results, study));
    if (best.checked()) return best.trial_id();
    return absl::FailedPreconditionError(
        "nothing has been checked at these sizes, so there is nothing to pin; run `hone tune` "
        "first");
  }
  return request.trial_id();
}

}  // namespace

absl::StatusOr<v1::PinResponse> Shipping::Pin(const v1::PinRequest& request,
                                              const std::function<bool()>& caller_left) {
  v1::PinResponse response;
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Study> study,
                        resolver_.Find(request.study(), response));
  HONE_ASSIGN_OR_RETURN(const int64_t trial_id, TrialToPin(results_, *study, request));
  HONE_ASSIGN_OR_RETURN(const Gate gate, Gate::Read(results_, *study));
  HONE_RETURN_IF_ERROR(gate.disagreement());
  HONE_ASSIGN_OR_RETURN(const Winner passed, FindPassed(results_, *study, trial_id));
  HONE_ASSIGN_OR_RETURN(const StoredTrial stored,
                        results_.Trial(study->key(), trial_id, Samples::kWithout));
  if (!gate.MayServe(passed.candidate, stored)) {
    const Errand verify = [trial_id, &results = results_](const Study& at, Device& device,
                                                          JobTag job) {
      return CheckTrial(at, trial_id, device, results, job);
    };
    HONE_ASSIGN_OR_RETURN(Ticket ticket, scheduler_.SubmitErrand(*study, verify));
    HONE_RETURN_IF_ERROR(ticket.AwaitEnd(caller_left));
  }
  HONE_RETURN_IF_ERROR(results_.SetPin(*study, trial_id));
  HONE_ASSIGN_OR_RETURN(*response.mutable_best(), FindBest(results_, *study));
  return response;
}

absl::StatusOr<v1::UnpinResponse> Shipping::Unpin(const v1::UnpinRequest& request) {
  v1::UnpinResponse response;
  HONE_ASSIGN_OR_RETURN(const std::shared_ptr<const Study> study,
                        resolver_.Find(request.study(), response));
  HONE_ASSIGN_OR_RETURN(const std::optional<int64_t> pin, results_.Pin(study->key()));
  if (!pin) response.add_notices("this study had no pin");
  HONE_RETURN_IF_ERROR(results_.SetPin(*study, std::nullopt));
  HONE_ASSIGN_OR_RETURN(*response.mutable_best(), FindBest(results_, *study));
  return response;
}

absl::Status Shipping::Export(const v1::ExportRequest& request,
                              const std::function<void(const v1::ExportResponse&)>& begin,
                              const ByteSink& sink) {
  const bool named = !request.workloads().empty();
  std::vector<std::string> names(request.workloads().begin(), request.workloads().end());
  if (!named && !request.all()) {
    HONE_ASSIGN_OR_RETURN(names, WorkloadStore(database_).Names());
  }
  Versions versions;
  int captured_count = 0;
  for (std::string& name : names) {
    const absl::StatusOr<std::shared_ptr<const Workload>> workload = resolver_.catalog.Find(name);
    if (!named && absl::IsNotFound(workload.status())) continue;
    HONE_RETURN_IF_ERROR(workload.status());
    name = (*workload)->name;
    if (named || !(*workload)->captured) {
      versions.push_back(*workload);
    } else {
      ++captured_count;
    }
  }
  v1::ExportResponse first;
  first.set_holds_data(request.all() || std::ranges::any_of(versions, [](const auto& each) {
                         return HasData(*each);
                       }));
  if (captured_count > 0) {
    first.add_notices(absl::StrCat("workloads with a program's source and buffers are left out (",
                                   captured_count, "); --workload NAME or --all includes them"));
  }
  begin(first);
  return request.all() ? ExportArchive(database_, names, sink)
                       : ExportVersions(database_, versions, sink);
}

absl::StatusOr<v1::ImportResponse> Shipping::Import(const Archive& archive, bool replace_names) {
  return ImportArchive(database_, archive, {resolver_.catalog.BuiltIn(), replace_names});
}

absl::Status Shipping::ExportHeader(const v1::ExportHeaderRequest& request, const ByteSink& sink) {
  const bool named = !request.workloads().empty();
  std::vector<std::string> names(request.workloads().begin(), request.workloads().end());
  if (!named) {
    HONE_ASSIGN_OR_RETURN(names, WorkloadStore(database_).Names());
  }
  std::vector<ExportedStudy> all;
  for (const std::string& name : names) {
    const absl::StatusOr<std::shared_ptr<const Workload>> workload = resolver_.catalog.Find(name);
    if (!named && absl::IsNotFound(workload.status())) continue;
    HONE_RETURN_IF_ERROR(workload.status());
    if (!named && IsCapturedByRun(**workload)) continue;
    HONE_ASSIGN_OR_RETURN(const std::vector<ExportedStudy> shipped,
                          ListShipped(results_, *workload));
    if (named && shipped.empty()) {
      return absl::FailedPreconditionError((*workload)->name +
                                           " has no winner to export; run `hone tune` first");
    }
    all.insert(all.end(), shipped.begin(), shipped.end());
  }
  if (all.empty())
    return absl::FailedPreconditionError("there is no winner to export; run `hone tune` first");
  HONE_ASSIGN_OR_RETURN(const std::string header,
                        WriteHeader(all, request.prefix().empty() ? "hone" : request.prefix()));
  return sink(header);
}

}  // namespace hone
