#include "client/supervisor/liaison.h"

#include <algorithm>
#include <csignal>

#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "client/supervisor/child.h"
#include "daemon/status/status.h"
#include "daemon/workload/durations.h"

namespace hone::supervisor {
namespace {

using layer::Stage;

constexpr std::chrono::milliseconds kRoundInterval(250);
// The daemon times launches on cold caches, so a slighter gain may be none in the program.
constexpr double kLeastSpeedup = 1.03;
// Nobody chose to store these workloads, so those used longest ago make room.
constexpr size_t kMostEntries = 1024;
constexpr int64_t kMostStoredBytes = int64_t{8} << 30;

void TakeAnswer(const v1::Best& best, Ledger::Entry& entry) {
  entry = {.state = v1::LAUNCH_STATE_TUNING, .stored_bytes = entry.stored_bytes};
  const bool pinned = best.provenance() == v1::PROVENANCE_PINNED;
  if (!best.checked() || (!pinned && best.provenance() != v1::PROVENANCE_TUNED)) return;
  entry.state = v1::LAUNCH_STATE_NO_GAIN;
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

}  // namespace

void Liaison::Add(Subject subject) {
  const std::scoped_lock lock(mutex_);
  subjects_.push_back(std::move(subject));
  if (!thread_.joinable()) thread_ = std::thread([this] { Loop(); });
  woken_ = true;
  changed_.notify_all();
}

std::vector<Subject> Liaison::Finish(absl::Duration patience) {
  const absl::Time give_up = absl::Now() + patience;
  std::unique_lock lock(mutex_);
  while (std::ranges::any_of(subjects_, IsCaptured) && absl::Now() < give_up && !Interrupted()) {
    changed_.wait_for(lock, kRoundInterval);
  }
  return subjects_;
}

void Liaison::Loop() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kRoundInterval, [this] { return woken_; });
    woken_ = false;
    std::vector<Subject> subjects = subjects_;
    lock.unlock();
    Round(std::move(subjects));
  }
}

void Liaison::Round(std::vector<Subject> subjects) {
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
        layer::Session::Answer(*subject.site, Stage::kWanted);
        Stage counted = Stage::kCounted;
        subject.site->stage.compare_exchange_strong(counted, Stage::kWanted);
      }
    }
    const std::scoped_lock lock(mutex_);
    subjects_[k] = subject;
    if (captured) subject.site->stage = Stage::kCounted;
    layer::Session::Answer(*subject.site, Stage::kCounted);
    changed_.notify_all();
  }
}

absl::StatusOr<v1::StudySelector> Liaison::Select(const Subject& subject, bool may_start) {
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

absl::Status Liaison::Ask(Subject& subject) {
  const bool settled = subject.registered() && subject.entry->state != v1::LAUNCH_STATE_TUNING;
  v1::GetBestRequest request;
  HONE_ASSIGN_OR_RETURN(*request.mutable_study(), Select(subject, /*may_start=*/!settled));
  HONE_ASSIGN_OR_RETURN(const v1::GetBestResponse answer, (*client_)->GetBest(request));
  subject.revision = answer.revision();
  subject.detail = answer.has_best() ? absl::StrJoin(answer.notices(), "; ") : answer.failure();
  if (!subject.entry) subject.entry.emplace();
  TakeAnswer(answer.best(), *subject.entry);
  // Not even the program's own launch gives the same result twice.
  if (!answer.has_best()) subject.entry->state = v1::LAUNCH_STATE_LEFT_ALONE;
  subject.Apply();
  ledger_.Put(subject.name, *subject.entry);
  return absl::OkStatus();
}

absl::Status Liaison::Register(Subject& subject) {
  subject.entry.reset();
  ledger_.Erase(subject.name);
  HONE_ASSIGN_OR_RETURN(const Bundle bundle,
                        supervisor_.TakeWorkload(*subject.site, *subject.kernel));
  HONE_RETURN_IF_ERROR(Select(subject, /*may_start=*/true).status());
  Ledger::Entry entry{.state = v1::LAUNCH_STATE_TUNING};
  for (const auto& [path, bytes] : bundle.files) entry.stored_bytes += std::ssize(bytes);
  // Another run, or an import, may have brought it. Other data would retire its trials.
  Subject known = subject;
  known.entry = entry;
  if (Ask(known).ok()) {
    subject = std::move(known);
    return absl::OkStatus();
  }
  HONE_RETURN_IF_ERROR((*client_)->Register(bundle, rpc::Naming::kReplace).status());
  subject.entry = entry;
  ledger_.Put(subject.name, entry);
  for (const std::string& name : ledger_.Surplus(kMostEntries, kMostStoredBytes)) {
    const absl::Status status = (*client_)->Forget(name);
    if (status.ok() || absl::IsNotFound(status)) ledger_.Erase(name);
  }
  return Ask(subject);
}

// The daemon orders its jobs by these counts, and gives way to any process that has not reported.
void Liaison::Report(std::vector<Subject>& subjects) {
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
    if (!subject.revision || count == subject.reported_count) continue;
    absl::StatusOr<v1::StudySelector> study = Select(subject, /*may_start=*/false);
    if (!study.ok()) continue;
    v1::TimingReport& report = *request.add_reports();
    *report.mutable_study() = *std::move(study);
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
