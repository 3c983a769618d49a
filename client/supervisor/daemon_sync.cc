#include "client/supervisor/daemon_sync.h"

#include <algorithm>
#include <csignal>

#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "client/supervisor/child.h"
#include "core/base/durations.h"
#include "core/base/status.h"

namespace hone::supervisor {
namespace {

using layer::Stage;

constexpr std::chrono::milliseconds kRoundInterval(250);
// The daemon times launches on cold caches, so a slighter gain may be none in the program.
constexpr double kLeastSpeedup = 1.03;
// Nobody chose to store these workloads, so those used longest ago make room.
constexpr size_t kMostEntries = 1024;
constexpr int64_t kMostStoredBytes = int64_t{8} << 30;
constexpr size_t kMostReports = 1000;  // In one batch.

void TakeAnswer(const v1::GetBestResponse& answer, Ledger::Entry& entry) {
  const v1::Best& best = answer.best();
  entry = {.state = v1::LAUNCH_STATE_TUNING,
           .stored_bytes = entry.stored_bytes,
           .lacks_teeth = entry.lacks_teeth,
           .search_unfinished = answer.search_unfinished()};
  // Not even the program's own launch gives the same result twice.
  if (!answer.has_best()) entry.state = v1::LAUNCH_STATE_LEFT_ALONE;
  const bool pinned = best.provenance() == v1::PROVENANCE_PINNED;
  if (!best.checked() || (!pinned && best.provenance() != v1::PROVENANCE_TUNED)) return;
  if (!entry.search_unfinished) entry.state = v1::LAUNCH_STATE_NO_GAIN;
  if (best.plan().launches_size() != 1) return;
  const auto& local = best.plan().launches(0).local_size();
  if (local.size() > std::ssize(entry.local)) return;
  const v1::Speedup& speedup = best.evidence().speedup_over_default();
  const double at_least = speedup.has_lower() ? speedup.lower() : speedup.ratio();
  if (local.empty() || (!pinned && (speedup.ratio() < kLeastSpeedup || at_least <= 1))) return;
  entry.state = v1::LAUNCH_STATE_TUNED;
  std::ranges::copy(local, entry.local.begin());
  if (pinned) return;
  entry.speedup = speedup.ratio();
  entry.saved_ns =
      absl::ToInt64Nanoseconds(FromProto(best.profile().median_time()) * (speedup.ratio() - 1));
}

bool IsCaptured(const Subject& subject) { return subject.site->stage == Stage::kCaptured; }

void CaptureAfresh(layer::Site& site) {
  if (site.stage != Stage::kCounted) return;
  site.kept = layer::Kept();
  site.next_capture = 0;
  site.stage = Stage::kWanted;
}

}  // namespace

void DaemonSync::Add(Subject subject) {
  const std::scoped_lock lock(mutex_);
  subjects_.push_back(std::move(subject));
  if (!thread_.joinable()) thread_ = std::thread([this] { Loop(); });
  woken_ = true;
  changed_.notify_all();
}

std::vector<Subject> DaemonSync::Finish(absl::Duration patience) {
  const absl::Time give_up = absl::Now() + patience;
  std::unique_lock lock(mutex_);
  while (std::ranges::any_of(subjects_, IsCaptured) && absl::Now() < give_up && !Interrupted()) {
    changed_.wait_for(lock, kRoundInterval);
  }
  return subjects_;
}

void DaemonSync::Loop() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kRoundInterval, [this] { return woken_; });
    woken_ = false;
    std::vector<Subject> subjects = subjects_;
    lock.unlock();
    Round(std::move(subjects));
  }
}

void DaemonSync::Round(std::vector<Subject> subjects) {
  Report(subjects);
  for (size_t k = 0; k < subjects.size(); ++k) {
    Subject& subject = subjects[k];
    const bool captured = IsCaptured(subject);
    if (captured || (subject.registered() && !subject.revision)) {
      const absl::Status status = captured ? Register(subject) : Ask(subject);
      if (!status.ok()) subject.detail = std::string(status.message());
      if (!captured && absl::IsNotFound(status)) {  // `hone forget`, or a new database.
        subject = {subject.site, subject.kernel, subject.name, Ledger::Entry()};
        ledger_.Put(subject.name, *subject.entry);
        subject.Apply();
        layer::LayerSession::Answer(*subject.site, Stage::kWanted);
        CaptureAfresh(*subject.site);
      }
    }
    const std::scoped_lock lock(mutex_);
    subjects_[k] = subject;
    if (captured) subject.site->stage = Stage::kCounted;
    subject.Release();
    changed_.notify_all();
  }
}

absl::StatusOr<v1::StudySelector> DaemonSync::Select(const Subject& subject, bool may_start) {
  if (!client_ && !may_start && daemon_is_own_ && !home_.Owner()) return absl::UnavailableError("");
  if (!client_) client_ = connect_();
  HONE_RETURN_IF_ERROR(client_->status());
  if (!devices_) {
    HONE_ASSIGN_OR_RETURN(devices_, (*client_)->ListDevices());
  }
  const layer::KernelRecord& record = subject.kernel->record;
  for (const v1::Device& device : devices_->devices()) {
    if (device.name() != record.device || device.driver_version() != record.driver_version)
      continue;
    v1::StudySelector study;
    study.set_workload(subject.name);
    study.set_device(absl::StrCat(device.index()));
    return study;
  }
  return absl::FailedPreconditionError(
      absl::StrCat("the daemon does not see ", record.device,
                   " with this driver; `hone stop` has it look again"));
}

absl::Status DaemonSync::Ask(Subject& subject) {
  const bool settled = subject.registered() && subject.entry->state != v1::LAUNCH_STATE_TUNING &&
                       !subject.entry->search_unfinished;
  v1::GetBestRequest request;
  request.set_finish_search(!subject.registered() || !subject.entry->lacks_teeth);
  HONE_ASSIGN_OR_RETURN(*request.mutable_study(), Select(subject, /*may_start=*/!settled));
  absl::StatusOr<v1::GetBestResponse> reply = (*client_)->GetBest(request);
  if (absl::IsFailedPrecondition(
          reply.status())) {  // Nothing may be served, an old winner neither.
    const std::string failure(reply.status().message());
    reply.emplace().set_failure(failure);
  }
  HONE_ASSIGN_OR_RETURN(const v1::GetBestResponse answer, std::move(reply));
  subject.revision = answer.revision();
  subject.detail = answer.has_best() ? absl::StrJoin(answer.notices(), "; ") : answer.failure();
  if (!subject.entry) subject.entry.emplace();
  Ledger::Entry& entry = *subject.entry;
  const bool had_verdict = entry.state == v1::LAUNCH_STATE_NO_GAIN && !entry.search_unfinished;
  Ledger::Entry next = entry;
  TakeAnswer(answer, next);
  if (next.state == v1::LAUNCH_STATE_NO_GAIN && !had_verdict && !next.lacks_teeth) {
    // The daemon has the last word on whether the stored data can tell the sizes apart.
    HONE_ASSIGN_OR_RETURN(const v1::ListTrialsResponse tried,
                          (*client_)->ListTrials(request.study()));
    next.lacks_teeth =
        std::ranges::count(tried.trials(), v1::TRIAL_STATUS_UNCHECKABLE, &v1::Trial::status) > 0;
  }
  entry = next;
  subject.Apply();
  ledger_.Put(subject.name, *subject.entry);
  return absl::OkStatus();
}

absl::Status DaemonSync::Register(Subject& subject) {
  const bool has_teeth = subject.site->kept.load().grade.has_teeth;
  if (subject.registered() && !has_teeth) {
    supervisor_.Discard(*subject.site);
    return absl::OkStatus();
  }
  if (!subject.registered()) {
    subject.entry.reset();
    ledger_.Erase(subject.name);
  }
  HONE_ASSIGN_OR_RETURN(const Bundle bundle,
                        supervisor_.TakeWorkload(*subject.site, *subject.kernel));
  HONE_RETURN_IF_ERROR(Select(subject, /*may_start=*/true).status());
  Ledger::Entry entry{.state = v1::LAUNCH_STATE_TUNING, .lacks_teeth = !has_teeth};
  for (const auto& [path, bytes] : bundle.files) entry.stored_bytes += std::ssize(bytes);
  // Another run, or an import, may have brought it. Other data would retire its trials.
  Subject known = subject;
  if (!known.registered()) {
    known.entry = {.state = v1::LAUNCH_STATE_TUNING, .stored_bytes = entry.stored_bytes};
  }
  v1::CheckWorkloadRequest check;
  check.set_workload(subject.name);
  const bool is_stored = !absl::IsNotFound((*client_)->CheckWorkload(check).status());
  if (is_stored && Ask(known).ok() && !(has_teeth && known.entry->wants_better_data())) {
    subject = std::move(known);
    return absl::OkStatus();
  }
  HONE_RETURN_IF_ERROR((*client_)->Register(bundle, rpc::Naming::kReplace).status());
  subject.entry = entry;
  subject.Apply();
  ledger_.Put(subject.name, entry);
  for (const std::string& name : ledger_.Surplus(kMostEntries, kMostStoredBytes)) {
    const absl::Status status = (*client_)->Forget(name, /*unless_pinned=*/true);
    if (status.ok() || absl::IsNotFound(status)) ledger_.Erase(name);
    // It was pinned after the program last ran. Counting that as a use lets another make room.
    if (absl::IsFailedPrecondition(status)) ledger_.Find(name);
  }
  return Ask(subject);
}

// The daemon orders its jobs by these counts, and gives way to any process that has not reported.
void DaemonSync::Report(std::vector<Subject>& subjects) {
  if (!client_ || !client_->ok()) return;
  v1::ReportTimingsRequest request;
  for (const std::atomic<int32_t>& process : supervisor_.session().board().processes) {
    request.set_process_id(process);
    if (request.process_id() <= 0 || kill(request.process_id(), 0) != 0) continue;
    (*client_)->ReportTimings(request).IgnoreError();
  }
  request.clear_process_id();
  std::vector<Subject*> reported;
  for (Subject& subject : subjects) {
    const int64_t count = subject.site->launch_count;
    if (!subject.revision || reported.size() == kMostReports) continue;
    absl::StatusOr<v1::StudySelector> study = Select(subject, /*may_start=*/false);
    if (!study.ok()) continue;
    v1::TimingReport& report = *request.add_reports();
    *report.mutable_study() = *std::move(study);
    report.set_idle(count == subject.reported_count);
    report.set_call_count(count - std::exchange(subject.reported_count, count));
    reported.push_back(&subject);
  }
  if (reported.empty()) return;
  const absl::StatusOr<v1::ReportTimingsResponse> response = (*client_)->ReportTimings(request);
  for (int k = 0; k < std::ssize(reported); ++k) {
    const bool same = response.ok() && k < response->receipts_size() &&
                      response->receipts(k).revision() == reported[k]->revision;
    if (!same) reported[k]->revision.reset();
  }
}

}  // namespace hone::supervisor
