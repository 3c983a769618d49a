#include "client/supervisor/daemon_sync.h"

#include <algorithm>
#include <csignal>

#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "client/supervisor/child.h"
#include "core/base/durations.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/workload/planning/planner.h"

namespace hone::supervisor {
namespace {

using layer::SlotStage;

constexpr std::chrono::milliseconds kSyncInterval(250);
// The daemon times launches on cold caches, so a smaller gain may vanish in the program.
constexpr double kLeastSpeedup = 1.03;
// Past these limits, the least recently used workloads are deleted from the daemon.
constexpr size_t kMostStoredLaunches = 1024;
constexpr int64_t kMostStoredBytes = int64_t{8} << 30;
constexpr size_t kMostReports = 1000;  // In one batch.

void UpdateFromAnswer(const v1::GetBestResponse& answer, LaunchStore::StoredLaunch& stored) {
  const v1::Best& best = answer.best();
  stored = {.state = v1::LAUNCH_STATE_TUNING,
            .stored_bytes = stored.stored_bytes,
            .data_is_uncheckable = stored.data_is_uncheckable,
            .search_unfinished = answer.search_unfinished()};
  // With no best, even the program's own launch does not give the same result twice.
  if (!answer.has_best()) stored.state = v1::LAUNCH_STATE_LEFT_ALONE;
  const bool pinned = best.provenance() == v1::PROVENANCE_PINNED;
  if (!best.checked() || (!pinned && best.provenance() != v1::PROVENANCE_TUNED)) return;
  if (!stored.search_unfinished) stored.state = v1::LAUNCH_STATE_NO_GAIN;
  if (best.plan().launches_size() != 1) return;
  const auto& local = best.plan().launches(0).local_size();
  if (local.size() > std::ssize(stored.local)) return;
  const v1::Speedup& speedup = best.evidence().speedup_over_default();
  const double at_least = speedup.has_lower() ? speedup.lower() : speedup.ratio();
  if (local.empty() || (!pinned && (speedup.ratio() < kLeastSpeedup || at_least <= 1))) return;
  stored.state = v1::LAUNCH_STATE_TUNED;
  std::ranges::copy(local, stored.local.begin());
  if (pinned) return;
  stored.speedup = speedup.ratio();
  stored.saved_ns =
      absl::ToInt64Nanoseconds(FromProto(best.profile().median_time()) * (speedup.ratio() - 1));
}

bool IsCaptured(const TunableLaunch& launch) { return launch.slot->stage == SlotStage::kCaptured; }

void RestartCapturing(layer::LaunchSlot& slot) {
  if (slot.stage != SlotStage::kCountOnly) return;
  slot.best_capture = layer::BestCapture();
  slot.next_capture = 0;
  slot.stage = SlotStage::kCapturing;
}

}  // namespace

void DaemonSync::Add(TunableLaunch launch) {
  const std::scoped_lock lock(mutex_);
  launches_.push_back(std::move(launch));
  has_new_launch_ = true;
  changed_.notify_all();
}

std::vector<TunableLaunch> DaemonSync::Finish(absl::Duration timeout) {
  const absl::Time deadline = absl::Now() + timeout;
  std::unique_lock lock(mutex_);
  while (std::ranges::any_of(launches_, IsCaptured) && absl::Now() < deadline && !Interrupted()) {
    changed_.wait_for(lock, kSyncInterval);
  }
  return launches_;
}

void DaemonSync::Run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    SyncOnce();
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, kSyncInterval, [this] { return has_new_launch_; });
  }
}

void DaemonSync::SyncOnce() {
  std::vector<TunableLaunch> launches;
  {
    const std::scoped_lock lock(mutex_);
    has_new_launch_ = false;
    launches = launches_;
  }
  ReportLaunchCounts(launches);
  for (size_t k = 0; k < launches.size(); ++k) {
    TunableLaunch& launch = launches[k];
    const bool captured = IsCaptured(launch);
    if (captured || (launch.registered() && !launch.revision)) {
      const absl::Status status = captured ? Register(launch) : FetchAnswer(launch);
      if (!status.ok()) launch.detail = std::string(status.message());
      if (!captured && absl::IsNotFound(status)) {  // After `hone forget`, or with a new database.
        launch = {launch.slot, launch.kernel, launch.name, LaunchStore::StoredLaunch()};
        store_.Put(launch.name, *launch.stored);
        launch.ApplyWinner();
        layer::LayerSession::Decide(*launch.slot, SlotStage::kCapturing);
        RestartCapturing(*launch.slot);
      }
    }
    const std::scoped_lock lock(mutex_);
    launches_[k] = launch;
    if (captured) launch.slot->stage = SlotStage::kCountOnly;
    launch.LetFirstLaunchRun();
    changed_.notify_all();
  }
}

absl::StatusOr<v1::StudySelector> DaemonSync::SelectStudy(const TunableLaunch& launch,
                                                          bool may_start) {
  if (!client_ && !may_start && daemon_is_own_ && !home_.Owner()) return absl::UnavailableError("");
  if (!client_) client_ = connect_();
  HONE_RETURN_IF_ERROR(client_->status());
  if (!devices_) {
    HONE_ASSIGN_OR_RETURN(devices_,
                          (*client_)->Call<v1::ListDevicesResponse>(v1::ListDevicesRequest()));
  }
  const layer::KernelRecord& record = launch.kernel->record;
  for (const v1::Device& device : devices_->devices()) {
    if (device.name() != record.device || device.driver_version() != record.driver_version)
      continue;
    v1::StudySelector study;
    study.set_workload(launch.name);
    study.set_device(absl::StrCat(device.index()));
    return study;
  }
  return FailedPrecondition("the daemon does not see ", record.device,
                            " with this driver; `hone stop` has it look again");
}

absl::Status DaemonSync::FetchAnswer(TunableLaunch& launch) {
  const bool is_finished = launch.registered() && launch.stored->state != v1::LAUNCH_STATE_TUNING &&
                           !launch.stored->search_unfinished;
  v1::GetBestRequest request;
  request.set_plan_version(kPlanVersion);
  request.set_finish_search(!launch.registered() || !launch.stored->data_is_uncheckable);
  HONE_ASSIGN_OR_RETURN(*request.mutable_study(), SelectStudy(launch, /*may_start=*/!is_finished));
  auto reply = (*client_)->Call<v1::GetBestResponse>(request);
  if (absl::IsFailedPrecondition(reply.status())) {
    // The daemon can serve nothing for this study, so a stored winner is withdrawn too.
    const std::string failure(reply.status().message());
    reply.emplace().set_failure(failure);
  }
  HONE_ASSIGN_OR_RETURN(const v1::GetBestResponse answer, std::move(reply));
  launch.revision = answer.revision();
  launch.detail = answer.has_best() ? absl::StrJoin(answer.notices(), "; ") : answer.failure();
  if (!launch.stored) launch.stored.emplace();
  LaunchStore::StoredLaunch& stored = *launch.stored;
  const bool had_no_gain = stored.state == v1::LAUNCH_STATE_NO_GAIN && !stored.search_unfinished;
  LaunchStore::StoredLaunch next = stored;
  UpdateFromAnswer(answer, next);
  if (next.state == v1::LAUNCH_STATE_NO_GAIN && !had_no_gain && !next.data_is_uncheckable) {
    // The daemon's trials show whether the stored data could check the candidates at all.
    v1::ListTrialsRequest list;
    *list.mutable_study() = request.study();
    HONE_ASSIGN_OR_RETURN(const auto tried, (*client_)->Call<v1::ListTrialsResponse>(list));
    next.data_is_uncheckable =
        std::ranges::count(tried.trials(), v1::TRIAL_STATUS_UNCHECKABLE, &v1::Trial::status) > 0;
  }
  stored = next;
  launch.ApplyWinner();
  store_.Put(launch.name, *launch.stored);
  return absl::OkStatus();
}

absl::Status DaemonSync::Register(TunableLaunch& launch) {
  const bool is_checkable = launch.slot->best_capture.load().grade.is_checkable;
  if (launch.registered() && !is_checkable) {
    supervisor_.DiscardCapture(*launch.slot);
    return absl::OkStatus();
  }
  if (!launch.registered()) {
    launch.stored.reset();
    store_.Erase(launch.name);
  }
  HONE_ASSIGN_OR_RETURN(const Bundle bundle,
                        supervisor_.TakeWorkload(*launch.slot, *launch.kernel));
  HONE_RETURN_IF_ERROR(SelectStudy(launch, /*may_start=*/true).status());
  LaunchStore::StoredLaunch stored{.state = v1::LAUNCH_STATE_TUNING,
                                   .data_is_uncheckable = !is_checkable};
  for (const auto& [path, bytes] : bundle.files) stored.stored_bytes += std::ssize(bytes);
  // Another run or an import may have registered this workload. Keep that data if it is usable,
  // since replacing it would retire its trials.
  TunableLaunch known = launch;
  if (!known.registered()) {
    known.stored = {.state = v1::LAUNCH_STATE_TUNING, .stored_bytes = stored.stored_bytes};
  }
  v1::CheckWorkloadRequest check;
  check.set_workload(launch.name);
  const bool is_stored =
      !absl::IsNotFound((*client_)->Call<v1::CheckWorkloadResponse>(check).status());
  if (is_stored && FetchAnswer(known).ok() &&
      !(is_checkable && known.stored->wants_better_data())) {
    launch = std::move(known);
    return absl::OkStatus();
  }
  HONE_RETURN_IF_ERROR((*client_)->Register(launch.name, &bundle, rpc::Naming::kReplace).status());
  launch.stored = stored;
  launch.ApplyWinner();
  store_.Put(launch.name, stored);
  for (const std::string& name : store_.ToEvict(kMostStoredLaunches, kMostStoredBytes)) {
    v1::ForgetWorkloadRequest forget;
    forget.set_name(ValidUtf8(name));
    forget.set_unless_pinned(true);
    const absl::Status status = (*client_)->Call<v1::ForgetWorkloadResponse>(forget).status();
    if (status.ok() || absl::IsNotFound(status)) store_.Erase(name);
    // The workload was pinned after its last run. Mark it as used, so that another is evicted next.
    if (absl::IsFailedPrecondition(status)) store_.Find(name);
  }
  return FetchAnswer(launch);
}

// The daemon orders its jobs by these counts. It also pauses tuning for any process on the device
// that has not reported, so each of the command's processes is reported too.
void DaemonSync::ReportLaunchCounts(std::vector<TunableLaunch>& launches) {
  if (!client_ || !client_->ok()) return;
  v1::ReportTimingsRequest request;
  for (const std::atomic<int32_t>& process : supervisor_.session().shared().processes) {
    request.set_process_id(process);
    if (request.process_id() <= 0 || kill(request.process_id(), 0) != 0) continue;
    (*client_)->Call<v1::ReportTimingsResponse>(request).IgnoreError();
  }
  request.clear_process_id();
  std::vector<TunableLaunch*> reported;
  for (TunableLaunch& launch : launches) {
    const int64_t count = launch.slot->launch_count;
    if (!launch.revision || reported.size() == kMostReports) continue;
    absl::StatusOr<v1::StudySelector> study = SelectStudy(launch, /*may_start=*/false);
    if (!study.ok()) continue;
    v1::TimingReport& report = *request.add_reports();
    *report.mutable_study() = *std::move(study);
    report.set_idle(count == launch.reported_count);
    report.set_call_count(count - std::exchange(launch.reported_count, count));
    reported.push_back(&launch);
  }
  if (reported.empty()) return;
  const auto response = (*client_)->Call<v1::ReportTimingsResponse>(request);
  for (int k = 0; k < std::ssize(reported); ++k) {
    const bool same = response.ok() && k < response->receipts_size() &&
                      response->receipts(k).revision() == reported[k]->revision;
    if (!same) reported[k]->revision.reset();
  }
}

}  // namespace hone::supervisor
