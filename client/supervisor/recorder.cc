#include "client/supervisor/recorder.h"

#include <algorithm>
#include <map>

#include "core/base/durations.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/workload/manifest.h"

namespace hone::supervisor {
namespace {

namespace fs = std::filesystem;
using layer::Site;
using layer::Stage;

constexpr size_t kMostWorkloads = 16;
constexpr int kLeastPercent = 1;
// What the captures may take on disk, in capture limits: first launches stop at the lower.
constexpr int kFirstLaunchBudget = 2;
constexpr int kWholeBudget = 4;
constexpr int kFarMore = 2;
constexpr int kMostSizesForTeeth = 4;
constexpr absl::Duration kRankingInterval = absl::Milliseconds(50);

// The folder appears whole, under the first name that is free.
absl::StatusOr<std::string> WriteFolder(const Bundle& bundle, const fs::path& draft,
                                        const std::string& wanted) {
  std::error_code error;
  fs::remove_all(draft, error);
  fs::create_directory(draft, error);
  if (!error) fs::permissions(draft, fs::perms::owner_all, error);  // It holds a program's data.
  for (const auto& [name, bytes] : bundle.files) {
    if (error || layer::Append(draft / name, bytes.data(), bytes.size())) continue;
    error.assign(errno, std::generic_category());
  }
  std::string path = wanted;
  for (int k = 2; !error && !fs::create_directory(path, error); ++k) {
    if (error == std::errc::file_exists) error.clear();
    path = absl::StrCat(wanted, "-", k);
  }
  if (!error) fs::rename(draft, path, error);
  if (!error) return path;
  return absl::FailedPreconditionError(
      absl::StrCat("cannot write ", wanted, ": ", error.message()));
}

// Sorts by a figure that other processes may be changing.
std::vector<Site*> ByTime(const std::vector<Site*>& sites) {
  std::multimap<int64_t, Site*, std::greater<>> ranked;
  for (Site* site : sites) ranked.emplace(site->time_ns, site);
  std::vector<Site*> sorted;
  for (const auto& [time_ns, site] : ranked) sorted.push_back(site);
  return sorted;
}

}  // namespace

void Recorder::Tend() {
  const int64_t limit_bytes = supervisor_.session().board().capture_limit_bytes;
  const int64_t stored_bytes = StoredBytes();
  for (Site* site : supervisor_.sites()) {
    if (site->stage != Stage::kNew) continue;
    const auto stands_for_it = [&](const Site* other) {
      return other->kernel_id == site->kernel_id && other->launch_count > 0 &&
             kFarMore * other->shape.work_items() > site->shape.work_items() && !GivesWay(*other);
    };
    const bool wanted = site->shape.dimensions > 0 && supervisor_.KernelOf(*site).status.ok() &&
                        stored_bytes < kFirstLaunchBudget * limit_bytes &&
                        std::ranges::none_of(wanted_, stands_for_it);
    if (wanted) wanted_.insert(site);
    layer::LayerSession::Answer(*site, wanted ? Stage::kWanted : Stage::kCounted);
  }
  if (supervisor_.wall_time() < next_ranking_ || stored_bytes >= kWholeBudget * limit_bytes) return;
  next_ranking_ = supervisor_.wall_time() + kRankingInterval;
  for (const Usage& usage : Rank()) {
    if (!usage.why_cold.empty()) break;
    Site& hottest = *usage.sites[0];
    const auto rivals = [&](const Site* site) {
      return wanted_.contains(site) && kFarMore * site->time_ns >= hottest.time_ns;
    };
    if (hottest.shape.dimensions == 0 || !supervisor_.KernelOf(hottest).status.ok() ||
        std::ranges::any_of(usage.sites, rivals)) {
      continue;
    }
    Stage counted = Stage::kCounted;
    if (hottest.stage.compare_exchange_strong(counted, Stage::kWanted)) wanted_.insert(&hottest);
  }
}

bool Recorder::GivesWay(const Site& site) const {
  const auto same_kernel = [&](const Site* other) { return other->kernel_id == site.kernel_id; };
  return site.ended_count > 0 && site.kept_bytes > 0 && !site.kept.load().grade.has_teeth &&
         std::ranges::count_if(wanted_, same_kernel) < kMostSizesForTeeth;
}

int64_t Recorder::StoredBytes() const {
  int64_t total = 0;
  for (const Site* site : wanted_) total += site->kept_bytes;
  return total;
}

std::vector<Recorder::Usage> Recorder::Rank() const {
  std::map<uint64_t, Usage> by_kernel;
  int64_t total_ns = 0;
  for (Site* site : ByTime(supervisor_.sites())) {
    if (site->launch_count == 0) continue;
    Usage& usage = by_kernel[site->kernel_id];
    const int64_t time_ns = site->time_ns;
    usage.sites.push_back(site);
    usage.launch_count += site->launch_count;
    usage.time_ns += time_ns;
    total_ns += time_ns;
  }
  std::vector<Usage> ranked;
  for (auto& [id, usage] : by_kernel) ranked.push_back(std::move(usage));
  std::ranges::sort(ranked, std::greater(), &Usage::time_ns);
  for (size_t k = 0; k < ranked.size(); ++k) {
    if (k >= kMostWorkloads) {
      ranked[k].why_cold = absl::StrCat("not among the ", kMostWorkloads, " hottest");
    } else if (ranked[k].time_ns < total_ns / 100 * kLeastPercent) {
      ranked[k].why_cold = absl::StrCat("under ", kLeastPercent, "% of the kernels' time");
    }
  }
  return ranked;
}

absl::StatusOr<std::string> Recorder::WriteWorkload(const Usage& usage, const fs::path& out) {
  const capture::Kernel& kernel = supervisor_.KernelOf(*usage.sites[0]);
  HONE_RETURN_IF_ERROR(kernel.status);
  const auto is_captured = [](const Site* site) { return site->stage == Stage::kCaptured; };
  auto captured = std::ranges::find_if(usage.sites, [&](const Site* site) {
    return is_captured(site) && site->kept.load().grade.has_teeth;
  });
  if (captured == usage.sites.end()) captured = std::ranges::find_if(usage.sites, is_captured);
  if (captured == usage.sites.end()) {
    if (!usage.why_cold.empty()) return Invalid(usage.why_cold);
    const auto copied = [](const Site* site) { return site->begun_count > 0; };
    return Invalid(std::ranges::any_of(usage.sites, copied)
                       ? "the program ended without waiting for it"
                       : "other captures had reached the capture limit when it ran");
  }
  // A refusal says more than that the kernel is cold.
  if (!usage.why_cold.empty() && (*captured)->kept_bytes > 0) {
    return Invalid(usage.why_cold);
  }
  HONE_ASSIGN_OR_RETURN(Bundle bundle, supervisor_.TakeWorkload(**captured, kernel));
  Files files(std::move(bundle));
  HONE_RETURN_IF_ERROR(ReadManifest(files).status());
  return WriteFolder(files.used(), fs::path(supervisor_.session().folder()) / "draft",
                     out / kernel.record.name);
}

v1::RecordReport Recorder::Finish(const fs::path& out) {
  v1::RecordReport report;
  v1::DeviceStats& stats = *report.mutable_device_stats();
  absl::Duration kernel_time;
  for (const Usage& usage : Rank()) {
    const layer::KernelRecord& record = supervisor_.KernelOf(*usage.sites[0]).record;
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
      ToProto(absl::Nanoseconds(supervisor_.session().board().transfer_time_ns.load()));
  *stats.mutable_wall_time() = ToProto(supervisor_.wall_time());
  if (!report.kernels().empty()) {
    stats.set_gpu_utilization(100 * absl::FDivDuration(kernel_time, supervisor_.wall_time()));
  }
  for (const std::string& notice : supervisor_.notices()) report.add_notices(ValidUtf8(notice));
  return report;
}

}  // namespace hone::supervisor
