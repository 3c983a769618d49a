#include "client/supervisor/auto_tuner.h"

#include <algorithm>

#include "core/base/durations.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace hone::supervisor {
namespace {

using layer::SlotStage;

// How long a registered launch's first call waits for the daemon's latest answer. The wait is
// longer while no winner is stored, or else a short program would never get one.
constexpr absl::Duration kAnswerTimeoutWithWinner = absl::Milliseconds(500);
constexpr absl::Duration kAnswerTimeoutWithoutWinner = absl::Seconds(3);
// How long the end of a run waits for its captures to be registered.
constexpr absl::Duration kLeastHandOverTime = absl::Seconds(15);
constexpr double kHandOverBytesPerSecond = 10e6;
// The limits on one run's captures, by number and in multiples of the capture limit.
constexpr int kMostCaptures = 32;
constexpr int kMostCaptureLimits = 4;

absl::Status CheckTunable(const capture::Kernel& kernel, const layer::Shape& shape) {
  HONE_RETURN_IF_ERROR(kernel.status);
  if (shape.dimensions == 0) {
    return Invalid("only its first ", layer::SharedState::kMostShapes,
                   " global sizes are followed");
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

v1::WatchedLaunch Describe(const TunableLaunch& launch) {
  const layer::LaunchSlot& slot = *launch.slot;
  v1::WatchedLaunch row;
  row.set_kernel(launch.kernel->record.name);
  row.set_state(launch.stored ? launch.stored->state : v1::LAUNCH_STATE_LEFT_ALONE);
  row.set_detail(ValidUtf8(launch.detail));
  row.set_launch_count(slot.launch_count);
  row.set_tuned_launch_count(slot.tuned_count);
  if (launch.registered()) row.set_workload(launch.name);
  if (row.state() == v1::LAUNCH_STATE_TUNED && slot.tuned_local == 0) {
    row.set_state(v1::LAUNCH_STATE_LEFT_ALONE);
    row.set_detail("its winner's work-group size is not valid for this launch");
  }
  if (row.state() == v1::LAUNCH_STATE_NO_GAIN && launch.stored->data_is_uncheckable) {
    row.set_state(v1::LAUNCH_STATE_LEFT_ALONE);
    row.set_detail(
        "on its captured data a kernel that does nothing or writes zeros would pass; the next run "
        "captures it again");
  }
  const bool tuned = row.state() == v1::LAUNCH_STATE_TUNED;
  for (uint32_t d = 0; d < slot.shape.dimensions; ++d) {
    row.add_global_size(static_cast<int64_t>(slot.shape.global[d]));
    if (tuned) row.add_local_size(static_cast<int64_t>(launch.stored->local[d]));
  }
  if (tuned && launch.stored->speedup > 0) {
    row.set_speedup(launch.stored->speedup);
    *row.mutable_time_saved() =
        ToProto(absl::Nanoseconds(launch.stored->saved_ns) * row.tuned_launch_count());
  }
  return row;
}

}  // namespace

void AutoTuner::Poll() {
  const std::vector<layer::LaunchSlot*>& slots = supervisor_.slots();
  while (decided_count_ < slots.size()) DecideNewSlot(*slots[decided_count_++]);
  std::erase_if(deadlines_, [&](const auto& waiting) {
    if (waiting.first.slot->stage != SlotStage::kUndecided) return true;
    if (supervisor_.wall_time() < waiting.second) return false;
    daemon_is_slow_ = true;
    waiting.first.LetFirstLaunchRun();
    return true;
  });
  std::erase_if(watched_, [&](const TunableLaunch& launch) {
    if (launch.slot->stage != SlotStage::kCaptured) return false;
    if (CapturedEnough()) {  // This capture began before the limit was reached.
      launch.slot->stage = SlotStage::kCountOnly;
      return false;
    }
    const int64_t bytes = launch.slot->best_capture_bytes;
    capture_count_ += bytes > 0 ? 1 : 0;
    captured_bytes_ += bytes;
    Sync(launch);
    return true;
  });
  LimitCaptures();
}

void AutoTuner::DecideNewSlot(layer::LaunchSlot& slot) {
  TunableLaunch launch{&slot, &supervisor_.KernelOf(slot)};
  if (const absl::Status status = CheckTunable(*launch.kernel, slot.shape); !status.ok()) {
    launch.detail = std::string(status.message());
    left_alone_.push_back(std::move(launch));
    return layer::LayerSession::Decide(slot, SlotStage::kCountOnly);
  }
  launch.name = launch.kernel->WorkloadName(slot.shape);
  launch.stored = store_.Find(launch.name);
  if (!launch.registered()) {
    watched_.push_back(launch);
    if (CapturedEnough()) return layer::LayerSession::Decide(slot, SlotStage::kCountOnly);
    return layer::LayerSession::Decide(slot,
                                       launch.stored ? SlotStage::kCapturing : SlotStage::kWatched);
  }
  launch.ApplyWinner();
  const bool has_winner = launch.stored->state != v1::LAUNCH_STATE_TUNING;
  launch.may_capture = !CapturedEnough();
  if (launch.may_capture && launch.stored->wants_better_data()) {
    ++capture_count_;
    captured_bytes_ += launch.stored->stored_bytes;
  }
  deadlines_.emplace_back(
      launch, supervisor_.wall_time() +
                  (has_winner ? kAnswerTimeoutWithWinner : kAnswerTimeoutWithoutWinner));
  if (daemon_is_slow_) launch.LetFirstLaunchRun();
  Sync(std::move(launch));
}

void AutoTuner::Sync(TunableLaunch launch) {
  daemon_sync_.Add(std::move(launch));
  if (sync_thread_.joinable()) return;
  sync_thread_ = std::jthread([this](const std::stop_token& stop) { daemon_sync_.Run(stop); });
}

bool AutoTuner::CapturedEnough() const {
  return capture_count_ >= kMostCaptures ||
         captured_bytes_ >= kMostCaptureLimits * supervisor_.session().shared().capture_limit_bytes;
}

void AutoTuner::LimitCaptures() {
  // Captures that are not final take disk space too. Past the limit, make them final as they are.
  int64_t bytes = captured_bytes_;
  for (const TunableLaunch& launch : watched_) bytes += launch.slot->best_capture_bytes;
  if (bytes >= kMostCaptureLimits * supervisor_.session().shared().capture_limit_bytes) {
    for (const TunableLaunch& launch : watched_) layer::FinishCapturing(*launch.slot);
  }
  if (!CapturedEnough()) return;
  for (const TunableLaunch& launch : watched_) {
    for (SlotStage stage : {SlotStage::kWatched, SlotStage::kCapturing}) {
      launch.slot->stage.compare_exchange_strong(stage, SlotStage::kCountOnly);
    }
  }
}

v1::RunReport AutoTuner::Finish() {
  std::vector<TunableLaunch> launches =
      daemon_sync_.Finish(kLeastHandOverTime + absl::Seconds(static_cast<double>(captured_bytes_) /
                                                             kHandOverBytesPerSecond));
  for (TunableLaunch& launch : launches) {
    if (launch.slot->stage == SlotStage::kCaptured) launch.detail = "the daemon did not answer";
  }
  for (TunableLaunch& launch : watched_) {
    if (!launch.stored && !layer::IsHot(*launch.slot)) continue;
    store_.Put(launch.name, launch.stored.emplace());
    launches.push_back(launch);
  }
  launches.insert(launches.end(), left_alone_.begin(), left_alone_.end());

  v1::RunReport report;
  absl::Duration saved;
  for (const TunableLaunch& launch : launches) {
    if (launch.slot->launch_count == 0) continue;
    saved += FromProto((*report.add_launches() = Describe(launch)).time_saved());
  }
  std::ranges::stable_sort(*report.mutable_launches(), std::greater(), [](const auto& row) {
    return std::tuple(FromProto(row.time_saved()), row.state(), row.launch_count());
  });
  *report.mutable_time_saved() = ToProto(saved);
  *report.mutable_wall_time() = ToProto(supervisor_.wall_time());
  for (const std::string& notice : supervisor_.notices()) report.add_notices(ValidUtf8(notice));
  return report;
}

}  // namespace hone::supervisor
