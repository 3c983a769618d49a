#include "client/supervisor/recorder.h"

#include <algorithm>
#include <map>

#include "absl/strings/match.h"
#include "client/capture/datasets.h"
#include "client/layer/file_io.h"
#include "client/layer/memory_search.h"
#include "core/base/durations.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/workload/manifest/manifest.h"

namespace hone::supervisor {
namespace {

namespace fs = std::filesystem;
using layer::LaunchSlot;
using layer::SlotStage;

constexpr size_t kMostWorkloads = 64;
// The coldest kernels get no workload while they have less than this share of the time together.
constexpr int kLeastPercent = 1;
// The disk space for captures, in multiples of the capture limit. Past the first budget, only
// kernels that have proved hot are captured.
constexpr int kFirstLaunchBudget = 2;
constexpr int kWholeBudget = 4;
// Another size of a kernel is captured only if it has this many times the work-items or the time.
constexpr int kFarMoreFactor = 2;
constexpr int kMostUncheckableSizes = 4;
constexpr absl::Duration kRankingInterval = absl::Milliseconds(50);

// Writes the bundle in `draft`, then renames that to `wanted` or, if taken, `wanted`-2 and so on.
// The workload's name gets the same number.
absl::StatusOr<std::string> WriteFolder(Bundle bundle, const fs::path& draft,
                                        const std::string& wanted) {
  std::error_code error;
  std::string number;
  for (int k = 2; !error && !fs::create_directory(wanted + number, error); ++k) {
    if (error == std::errc::file_exists) error.clear();
    number = absl::StrCat("-", k);
  }
  if (error) return FailedPrecondition("cannot write ", wanted, ": ", error.message());
  std::string& manifest = bundle.files[kManifestName];
  manifest.insert(manifest.find("-recorded\""), number);
  fs::remove_all(draft, error);
  fs::create_directory(draft, error);
  if (!error) fs::permissions(draft, fs::perms::owner_all, error);  // It holds a program's data.
  for (const auto& [name, bytes] : bundle.files) {
    if (error || layer::AppendToFile(draft / name, bytes)) continue;
    error.assign(errno, std::generic_category());
  }
  if (!error) fs::rename(draft, wanted + number, error);
  if (!error) return wanted + number;
  const std::string cause = error.message();
  fs::remove(wanted + number, error);
  return FailedPrecondition("cannot write ", wanted, ": ", cause);
}

// Sorts by time, greatest first. Each time is read once, since other processes may be changing it.
std::vector<LaunchSlot*> ByTime(const std::vector<LaunchSlot*>& slots) {
  std::multimap<int64_t, LaunchSlot*, std::greater<>> ranked;
  for (LaunchSlot* slot : slots) ranked.emplace(slot->time_ns, slot);
  std::vector<LaunchSlot*> sorted;
  for (const auto& [time_ns, slot] : ranked) sorted.push_back(slot);
  return sorted;
}

}  // namespace

void Recorder::Poll() {
  const int64_t limit_bytes = supervisor_.session().shared().capture_limit_bytes;
  const int64_t stored_bytes = StoredBytes();
  for (LaunchSlot* slot : supervisor_.slots()) {
    if (slot->stage != SlotStage::kUndecided) continue;
    const auto represents_slot = [&](const LaunchSlot* other) {
      return other->kernel_id == slot->kernel_id && other->launch_count > 0 &&
             kFarMoreFactor * other->shape.work_items() > slot->shape.work_items() &&
             !NeedsOtherSize(*other);
    };
    const bool wanted = slot->shape.dimensions > 0 && supervisor_.KernelOf(*slot).status.ok() &&
                        stored_bytes < kFirstLaunchBudget * limit_bytes &&
                        std::ranges::none_of(selected_, represents_slot);
    if (wanted) selected_.insert(slot);
    layer::LayerSession::Decide(*slot, wanted ? SlotStage::kCapturing : SlotStage::kCountOnly);
  }
  if (supervisor_.wall_time() < next_ranking_ || stored_bytes >= kWholeBudget * limit_bytes) return;
  next_ranking_ = supervisor_.wall_time() + kRankingInterval;
  for (const KernelUsage& usage : Rank()) {
    if (!usage.why_cold.empty()) break;
    LaunchSlot& hottest = *usage.slots[0];
    const auto represents_hottest = [&](const LaunchSlot* slot) {
      return selected_.contains(slot) && kFarMoreFactor * slot->time_ns >= hottest.time_ns;
    };
    if (hottest.shape.dimensions == 0 || !supervisor_.KernelOf(hottest).status.ok() ||
        std::ranges::any_of(usage.slots, represents_hottest)) {
      continue;
    }
    SlotStage counted = SlotStage::kCountOnly;
    if (hottest.stage.compare_exchange_strong(counted, SlotStage::kCapturing))
      selected_.insert(&hottest);
  }
}

bool Recorder::NeedsOtherSize(const LaunchSlot& slot) const {
  const auto same_kernel = [&](const LaunchSlot* other) {
    return other->kernel_id == slot.kernel_id;
  };
  return slot.ended_count > 0 && slot.best_capture_bytes > 0 &&
         !slot.best_capture.load().grade.is_checkable &&
         std::ranges::count_if(selected_, same_kernel) < kMostUncheckableSizes;
}

int64_t Recorder::StoredBytes() const {
  int64_t total = 0;
  for (const LaunchSlot* slot : selected_) total += slot->best_capture_bytes;
  return total;
}

std::vector<Recorder::KernelUsage> Recorder::Rank() const {
  std::map<uint64_t, KernelUsage> by_kernel;
  int64_t total_ns = 0;
  for (LaunchSlot* slot : ByTime(supervisor_.slots())) {
    if (slot->launch_count == 0) continue;
    KernelUsage& usage = by_kernel[slot->kernel_id];
    const int64_t time_ns = slot->time_ns;
    usage.slots.push_back(slot);
    usage.launch_count += slot->launch_count;
    usage.time_ns += time_ns;
    total_ns += time_ns;
  }
  std::vector<KernelUsage> ranked;
  for (auto& [id, usage] : by_kernel) ranked.push_back(std::move(usage));
  std::ranges::sort(ranked, std::greater(), &KernelUsage::time_ns);
  int64_t left_ns = total_ns;
  for (size_t k = 0; k < ranked.size(); left_ns -= ranked[k++].time_ns) {
    if (k >= kMostWorkloads) {
      ranked[k].why_cold = absl::StrCat("not among the ", kMostWorkloads, " hottest");
    } else if (left_ns < total_ns / 100 * kLeastPercent) {
      ranked[k].why_cold =
          absl::StrCat("under ", kLeastPercent, "% of the kernels' time, with all below it");
    }
  }
  return ranked;
}

absl::StatusOr<std::string> Recorder::WriteWorkload(const KernelUsage& usage, const fs::path& out) {
  const capture::Kernel& kernel = supervisor_.KernelOf(*usage.slots[0]);
  HONE_RETURN_IF_ERROR(kernel.status);
  const auto is_captured = [](const LaunchSlot* slot) {
    return slot->stage == SlotStage::kCaptured;
  };
  auto captured = std::ranges::find_if(usage.slots, [&](const LaunchSlot* slot) {
    return is_captured(slot) && slot->best_capture.load().grade.is_checkable;
  });
  if (captured == usage.slots.end()) captured = std::ranges::find_if(usage.slots, is_captured);
  if (captured == usage.slots.end()) {
    if (!usage.why_cold.empty()) return Invalid(usage.why_cold);
    const auto copied = [](const LaunchSlot* slot) { return slot->begun_count > 0; };
    return Invalid(std::ranges::any_of(usage.slots, copied)
                       ? "the program ended without waiting for it"
                       : "other captures had reached the capture limit when it ran");
  }
  // For a cold kernel whose capture was refused, report the refusal, which is more useful.
  if (!usage.why_cold.empty() && (*captured)->best_capture_bytes > 0) {
    return Invalid(usage.why_cold);
  }
  const std::vector<std::string> frozen = supervisor_.FrozenScalars(**captured);
  HONE_ASSIGN_OR_RETURN(Bundle bundle, supervisor_.TakeWorkload(**captured, kernel, frozen));
  Files files(std::move(bundle));
  HONE_RETURN_IF_ERROR(ReadManifest(files).status());
  const fs::path draft = fs::path(supervisor_.session().folder()) / "draft";
  HONE_ASSIGN_OR_RETURN(std::string path,
                        WriteFolder(files.used(), draft, out / kernel.record.name));
  if (absl::StrContains(kernel.sources.files.at(layer::kSourceName), layer::kFoundInMemory))
    notices_.push_back(path + ": its source came from the program's memory, without comments");
  if (!frozen.empty()) notices_.push_back(absl::StrCat(path, ": ", capture::FrozenNotice(frozen)));
  return path;
}

v1::RecordReport Recorder::Finish(const fs::path& out) {
  v1::RecordReport report;
  v1::DeviceStats& stats = *report.mutable_device_stats();
  absl::Duration kernel_time;
  for (const KernelUsage& usage : Rank()) {
    const layer::KernelRecord& record = supervisor_.KernelOf(*usage.slots[0]).record;
    v1::RecordedKernel& kernel = *report.add_kernels();
    kernel.set_name(record.name);
    kernel.set_device(record.device);
    kernel.set_launch_count(usage.launch_count);
    *kernel.mutable_total_time() = ToProto(absl::Nanoseconds(usage.time_ns));
    if (const absl::StatusOr<std::string> path = WriteWorkload(usage, out); path.ok()) {
      kernel.set_workload_path(ValidUtf8(*path));
    } else {
      kernel.set_reason(ValidUtf8(std::string(path.status().message())));
    }
    kernel_time += absl::Nanoseconds(usage.time_ns);
    stats.set_kernel_launches(stats.kernel_launches() + usage.launch_count);
  }
  *stats.mutable_total_kernel_time() = ToProto(kernel_time);
  *stats.mutable_memory_transfer_time() =
      ToProto(absl::Nanoseconds(supervisor_.session().shared().transfer_time_ns.load()));
  *stats.mutable_wall_time() = ToProto(supervisor_.wall_time());
  if (!report.kernels().empty()) {
    stats.set_gpu_utilization(100 * absl::FDivDuration(kernel_time, supervisor_.wall_time()));
  }
  for (const std::string& notice : supervisor_.notices()) report.add_notices(ValidUtf8(notice));
  for (const std::string& notice : notices_) report.add_notices(ValidUtf8(notice));
  return report;
}

}  // namespace hone::supervisor
