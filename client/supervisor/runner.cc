#include "client/supervisor/runner.h"

#include <algorithm>

#include "core/base/durations.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace hone::supervisor {
namespace {

using layer::Stage;

// How long a known launch's first call waits for the daemon's latest word. Where the ledger has no
// winner yet, a short program would otherwise never get one.
constexpr absl::Duration kPatienceWithWinner = absl::Milliseconds(500);
constexpr absl::Duration kPatienceWithoutWinner = absl::Seconds(3);
// How long the end of a run waits for its captures to be registered.
constexpr absl::Duration kLeastHandOverTime = absl::Seconds(15);
constexpr double kHandOverBytesPerSecond = 10e6;
// In one run; the next takes the next ones.
constexpr int kMostCaptures = 32;
constexpr int kMostCaptureLimits = 4;

absl::Status MayTune(const capture::Kernel& kernel, const layer::Shape& shape) {
  HONE_RETURN_IF_ERROR(kernel.status);
  if (shape.dimensions == 0) {
    return Invalid("only its first ", layer::Board::kMostShapes, " global sizes are followed");
  }
  if (kernel.record.required_local[0] != 0) return Invalid("it requires one work-group size");
  if (kernel.code.group_word) {
    return Invalid("it uses ", *kernel.code.group_word,
                   ", so its results could depend on the work-group size");
  }
  const auto has_choice = [](const std::vector<uint64_t>& extents) { return extents.size() > 1; };
  if (std::ranges::any_of(kernel.LocalExtents(shape), has_choice)) return absl::OkStatus();
  return Invalid("no work-group size but 1 divides its global size");
}

v1::WatchedLaunch Describe(const Subject& subject) {
  const layer::Site& site = *subject.site;
  v1::WatchedLaunch launch;
  launch.set_kernel(subject.kernel->record.name);
  launch.set_state(subject.entry ? subject.entry->state : v1::LAUNCH_STATE_LEFT_ALONE);
  launch.set_detail(ValidUtf8(subject.detail));
  launch.set_launch_count(site.launch_count);
  launch.set_tuned_launch_count(site.tuned_count);
  if (subject.registered()) launch.set_workload(subject.name);
  if (launch.state() == v1::LAUNCH_STATE_TUNED && site.choice == 0) {
    launch.set_state(v1::LAUNCH_STATE_LEFT_ALONE);
    launch.set_detail("its winner's work-group size is not valid for this launch");
  }
  if (launch.state() == v1::LAUNCH_STATE_NO_GAIN && subject.entry->lacks_teeth) {
    launch.set_state(v1::LAUNCH_STATE_LEFT_ALONE);
    launch.set_detail(
        "on its captured data a kernel that does nothing or writes zeros would pass; the next run "
        "captures it again");
  }
  const bool tuned = launch.state() == v1::LAUNCH_STATE_TUNED;
  for (uint32_t d = 0; d < site.shape.dimensions; ++d) {
    launch.add_global_size(static_cast<int64_t>(site.shape.global[d]));
    if (tuned) launch.add_local_size(static_cast<int64_t>(subject.entry->local[d]));
  }
  if (tuned && subject.entry->speedup > 0) {
    launch.set_speedup(subject.entry->speedup);
    *launch.mutable_time_saved() =
        ToProto(absl::Nanoseconds(subject.entry->saved_ns) * launch.tuned_launch_count());
  }
  return launch;
}

}  // namespace

void Runner::Tend() {
  while (greeted_count_ < supervisor_.sites().size()) Greet(*supervisor_.sites()[greeted_count_++]);
  std::erase_if(deadlines_, [&](const auto& waiting) {
    if (waiting.first.site->stage != Stage::kNew) return true;
    if (supervisor_.wall_time() < waiting.second) return false;
    daemon_is_slow_ = true;
    waiting.first.Release();
    return true;
  });
  std::erase_if(watched_, [&](const Subject& subject) {
    if (subject.site->stage != Stage::kCaptured) return false;
    if (CapturedEnough()) {  // It began before the limit was reached.
      subject.site->stage = Stage::kCounted;
      return false;
    }
    const int64_t bytes = subject.site->kept_bytes;
    capture_count_ += bytes > 0 ? 1 : 0;
    captured_bytes_ += bytes;
    daemon_sync_.Add(subject);
    return true;
  });
  LimitCaptures();
}

void Runner::Greet(layer::Site& site) {
  Subject subject{&site, &supervisor_.KernelOf(site)};
  if (const absl::Status status = MayTune(*subject.kernel, site.shape); !status.ok()) {
    subject.detail = std::string(status.message());
    left_alone_.push_back(std::move(subject));
    return layer::LayerSession::Answer(site, Stage::kCounted);
  }
  subject.name = subject.kernel->WorkloadName(site.shape);
  subject.entry = ledger_.Find(subject.name);
  if (!subject.registered()) {
    watched_.push_back(subject);
    if (CapturedEnough()) return layer::LayerSession::Answer(site, Stage::kCounted);
    return layer::LayerSession::Answer(site, subject.entry ? Stage::kWanted : Stage::kWatched);
  }
  subject.Apply();
  const bool has_winner = subject.entry->state != v1::LAUNCH_STATE_TUNING;
  subject.may_capture = !CapturedEnough();
  if (subject.may_capture && subject.entry->wants_better_data()) {
    ++capture_count_;
    captured_bytes_ += subject.entry->stored_bytes;
  }
  deadlines_.emplace_back(subject, supervisor_.wall_time() +
                                       (has_winner ? kPatienceWithWinner : kPatienceWithoutWinner));
  if (daemon_is_slow_) subject.Release();
  daemon_sync_.Add(std::move(subject));
}

bool Runner::CapturedEnough() const {
  return capture_count_ >= kMostCaptures ||
         captured_bytes_ >= kMostCaptureLimits * supervisor_.session().board().capture_limit_bytes;
}

void Runner::LimitCaptures() {
  // Captures that may yet give way to better ones take room too. Past the limit they have to do.
  int64_t bytes = captured_bytes_;
  for (const Subject& subject : watched_) bytes += subject.site->kept_bytes;
  if (bytes >= kMostCaptureLimits * supervisor_.session().board().capture_limit_bytes) {
    for (const Subject& subject : watched_) layer::Settle(*subject.site);
  }
  if (!CapturedEnough()) return;
  for (const Subject& subject : watched_) {
    for (Stage stage : {Stage::kWatched, Stage::kWanted}) {
      subject.site->stage.compare_exchange_strong(stage, Stage::kCounted);
    }
  }
}

v1::RunReport Runner::Finish() {
  std::vector<Subject> subjects =
      daemon_sync_.Finish(kLeastHandOverTime + absl::Seconds(static_cast<double>(captured_bytes_) /
                                                             kHandOverBytesPerSecond));
  for (Subject& subject : subjects) {
    if (subject.site->stage == Stage::kCaptured) subject.detail = "the daemon did not answer";
  }
  for (Subject& subject : watched_) {
    if (!subject.entry && !layer::IsHot(*subject.site)) continue;
    ledger_.Put(subject.name, subject.entry.emplace());
    subjects.push_back(subject);
  }
  subjects.insert(subjects.end(), left_alone_.begin(), left_alone_.end());

  v1::RunReport report;
  absl::Duration saved;
  for (const Subject& subject : subjects) {
    if (subject.site->launch_count == 0) continue;
    saved += FromProto((*report.add_launches() = Describe(subject)).time_saved());
  }
  std::ranges::stable_sort(*report.mutable_launches(), std::greater(), [](const auto& launch) {
    return std::tuple(FromProto(launch.time_saved()), launch.state(), launch.launch_count());
  });
  *report.mutable_time_saved() = ToProto(saved);
  *report.mutable_wall_time() = ToProto(supervisor_.wall_time());
  for (const std::string& notice : supervisor_.notices()) report.add_notices(ValidUtf8(notice));
  return report;
}

}  // namespace hone::supervisor
