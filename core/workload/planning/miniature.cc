#include "core/workload/planning/miniature.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <numeric>

#include "core/base/status.h"
#include "core/workload/data/element.h"

namespace hone {
namespace {

// This takes an interpreter a few tenths of a second.
constexpr double kSmallWork = 30'000;
// Sizes that break a pattern are shrunk to this part of the work that is affordable.
constexpr double kRoughShare = 1.0 / 3;
// With so few compute units, a launch that is sized to fill the device has few work-groups.
constexpr int kFewComputeUnits = 2;
constexpr size_t kMostHalvedTogether = 6;
constexpr int64_t kLargestOddTile = 63;
constexpr int64_t kLargestSize = int64_t{1} << 50;  // A larger size is a seed or a mask.

// The fewest work-groups and the smallest size to shrink to. Each of kShrinkLimits applies only if
// the plan is still too large under the one before.
struct ShrinkLimit {
  int64_t groups;
  int64_t size;
};
constexpr std::array<ShrinkLimit, 3> kShrinkLimits = {{{4, 128}, {4, 64}, {2, 32}}};

// Returns the most work-groups in any launch. A size left to the driver counts as 64 work-items.
int64_t MostGroups(const v1::Plan& plan) {
  int64_t most = 0;
  for (const v1::Launch& launch : plan.launches()) {
    int64_t groups = 1;
    for (const int64_t extent : launch.global_size()) groups *= extent;
    for (const int64_t extent : launch.local_size()) groups /= extent;
    most = std::max(most, launch.local_size().empty() ? groups / 64 : groups);
  }
  return most;
}

// A repeated launch keeps its first steps, since a later one may differ from the first.
int64_t EarlyLaunchCount(const v1::Plan& plan) {
  constexpr int kKeptSteps = 3;
  return std::ranges::count_if(plan.launches(),
                               [](const v1::Launch& launch) { return launch.step() < kKeptSteps; });
}

class Shrinker {
 public:
  Shrinker(const Study& study, const Candidate& candidate, SizedPlan full)
      : study_(study),
        strategy_(study.StrategyOf(candidate)),
        resizer_(study, candidate, full.plan),
        best_(std::move(full)) {}

  Miniatures Run(double affordable_work) && {
    v1::Device fewer = best_.device;
    fewer.set_compute_units(std::min(fewer.compute_units(), kFewComputeUnits));
    if (Work() > kSmallWork && resizer_.WorkItemsAt(best_.sizes, fewer) < WorkItems(best_.plan)) {
      Try(best_.sizes, fewer, kShrinkLimits[0].groups);
    }
    ShrinkTo(kSmallWork);
    Miniatures result{best_};
    for (const Keep keep : {Keep::kStatedTiles, Keep::kRemainders}) {
      if (Work() <= affordable_work) break;
      keep_ = keep;
      ShrinkTo(kRoughShare * affordable_work);
    }
    if (best_.sizes != result.faithful.sizes) result.rough = std::move(best_);
    return result;
  }

 private:
  enum class Keep : uint8_t { kAllPatterns, kStatedTiles, kRemainders };

  bool faithful() const { return keep_ == Keep::kAllPatterns; }

  void ShrinkTo(double work) {
    for (const ShrinkLimit& limit : kShrinkLimits) {
      while (Work() > work && HalveSome(limit)) {
      }
    }
  }

  double Work() const { return WorkOf(study_, best_); }

  const std::set<int64_t>& KeptTiles() const {
    return faithful() ? resizer_.tiles().possible : resizer_.tiles().stated;
  }

  // Returns a third to three quarters of `size` with the same remainder modulo the tiles, or `size`
  // if there is no such number.
  int64_t Halved(int64_t size) const {
    if (size < 2 || size > kLargestSize) return size;
    if (std::has_single_bit(static_cast<uint64_t>(size))) return size / 2;
    const auto odd_part = [](int64_t n) { return n >> std::countr_zero(static_cast<uint64_t>(n)); };
    int64_t odd = 1;
    for (const int64_t tile : KeptTiles()) {
      if (size % tile == 0) odd = std::lcm(odd, odd_part(tile));
    }
    for (const auto& [name, other] : best_.sizes) {
      if (faithful() && other > 0 && other < size && size % other == 0) {
        odd = std::lcm(odd, odd_part(other));
      }
    }
    for (const int64_t tile : resizer_.tiles().stated) {
      if (odd > kLargestOddTile || odd_part(tile) > kLargestOddTile) continue;
      const int64_t wider = std::lcm(odd, odd_part(tile));
      if (wider <= kLargestOddTile) odd = wider;
    }
    if (size < 2 * odd) return size;
    const int64_t modulus = odd * static_cast<int64_t>(std::bit_floor<uint64_t>(size / 2 / odd));
    return modulus + size % modulus;
  }

  // Whether the size is one work-group's tile, so that shrinking it would only part-fill the tile.
  bool IsOneTile(const std::string& name, int64_t smaller) const {
    const auto items_at = [&](int64_t size) {
      Sizes sizes = best_.sizes;
      sizes[name] = size;
      return resizer_.WorkItemsAt(sizes, best_.device);
    };
    const double items = WorkItems(best_.plan);
    return items_at(smaller) == items && items_at(2 * best_.sizes.at(name)) > items;
  }

  bool CountsSteps(const std::string& name) const {
    return std::ranges::any_of(strategy_.launches, [&](const LaunchSpec& launch) {
      return launch.repeat && UsesSlot(launch.repeat->expression, SlotOf(best_.sizes, name));
    });
  }

  // Halves the largest size that can be halved, alone or together with the next largest sizes.
  bool HalveSome(const ShrinkLimit& limit) {
    std::vector<std::pair<std::string, int64_t>> order(best_.sizes.begin(), best_.sizes.end());
    std::ranges::stable_sort(order, std::greater<>(), &std::pair<std::string, int64_t>::second);
    for (size_t first = 0; first < order.size(); ++first) {
      Sizes sizes = best_.sizes;
      for (size_t k = first; k < std::min(order.size(), first + kMostHalvedTogether); ++k) {
        const auto& [name, size] = order[k];
        const int64_t smaller = sizes[name] = Halved(size);
        if (smaller == size ||
            (!CountsSteps(name) && (smaller < limit.size || IsOneTile(name, smaller))))
          break;
        if (keep_ != Keep::kRemainders && !KeepsDivisors(KeptTiles(), study_.sizes(), sizes)) break;
        if (faithful() && !KeepsRelations(study_.sizes(), sizes)) continue;
        if (Try(sizes, best_.device, limit.groups)) return true;
      }
    }
    return false;
  }

  bool Try(const Sizes& sizes, const v1::Device& device, int64_t least_groups) {
    if (!resizer_.IsValidAt(sizes, device)) return false;
    absl::StatusOr<SizedPlan> next = resizer_.PlanAt(sizes, device);
    if (!next.ok() || EarlyLaunchCount(next->plan) < EarlyLaunchCount(best_.plan) ||
        MostGroups(next->plan) < std::min(least_groups, MostGroups(best_.plan))) {
      return false;
    }
    best_ = *std::move(next);
    return true;
  }

  const Study& study_;
  const Strategy& strategy_;
  const Resizer resizer_;
  SizedPlan best_;
  Keep keep_ = Keep::kAllPatterns;
};

}  // namespace

absl::StatusOr<std::vector<RepeatedPlan>> InBands(const Study& study, const Candidate& candidate) {
  HONE_ASSIGN_OR_RETURN(v1::Plan plan, study.PlanOf(candidate));
  google::protobuf::RepeatedPtrField<v1::Band> bands;
  bands.Swap(plan.mutable_bands());
  const SizedPlan whole{study.sizes(), study.device(), study.buffers(), std::move(plan)};
  if (bands.size() <= 1) return std::vector<RepeatedPlan>{{whole, 1}};
  std::map<std::vector<int64_t>, RepeatedPlan> by_size;
  for (const v1::Band& band : bands) {
    std::vector<int64_t> sizes_bytes;
    for (const v1::Slice& slice : band.slices()) sizes_bytes.push_back(slice.size_bytes());
    RepeatedPlan& part = by_size[sizes_bytes];
    if (part.times++ > 0) continue;
    part.sized = whole;
    *part.sized.plan.mutable_launches() = band.launches();
    *part.sized.plan.mutable_scratch() = band.scratch();
    for (int k = 0; k < band.slices_size(); ++k) {
      *part.sized.plan.mutable_buffers(k) = *part.sized.buffers[k].mutable_buffer() =
          SlicedBuffer(whole.plan.buffers(k), band.slices(k));
    }
  }
  std::vector<RepeatedPlan> parts;
  parts.reserve(by_size.size());
  for (auto& [sizes_bytes, part] : by_size) parts.push_back(std::move(part));
  return parts;
}

bool IsBanded(const std::vector<RepeatedPlan>& parts) {
  return parts.size() > 1 || parts[0].times > 1;
}

absl::StatusOr<SizedPlan> AtStudySizes(const Study& study, const Candidate& candidate) {
  HONE_ASSIGN_OR_RETURN(v1::Plan plan, study.PlanOf(candidate));
  if (plan.launches().empty()) {
    HONE_ASSIGN_OR_RETURN(std::vector<RepeatedPlan> parts, InBands(study, candidate));
    return std::move(parts.back().sized);
  }
  plan.clear_bands();
  return SizedPlan{study.sizes(), study.device(), study.buffers(), std::move(plan)};
}

double WorkOf(const Study& study, const SizedPlan& sized) {
  double work = 0;
  if (const std::optional<Formula>& flops = study.workload().flops) {
    work = flops->Amount(FixedValues(sized.sizes, sized.device)).value_or(0) / 4;
  }
  for (const v1::Buffer& buffer : sized.plan.buffers()) {
    work += static_cast<double>(ElementCount(buffer));
  }
  return work + WorkItems(sized.plan);
}

absl::StatusOr<Miniatures> Shrink(const Study& study, const Candidate& candidate,
                                  double affordable_work) {
  HONE_ASSIGN_OR_RETURN(SizedPlan full, AtStudySizes(study, candidate));
  if (NeedsData(study.workload())) return Miniatures{std::move(full)};
  return Shrinker(study, candidate, std::move(full)).Run(affordable_work);
}

}  // namespace hone
