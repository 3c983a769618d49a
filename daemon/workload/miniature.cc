#include "daemon/workload/miniature.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <numeric>

#include "daemon/status/status.h"
#include "daemon/workload/element.h"
#include "daemon/workload/planner.h"

namespace hone {
namespace {

// Elements, work-items and FLOPs together that take an interpreter a few tenths of a second.
constexpr double kSmallWork = 30'000;
// Launches that are sized to fill the device then have few work-groups.
constexpr int kFewComputeUnits = 2;
constexpr int64_t kLargestOddTile = 63;
constexpr int64_t kLargestSize = int64_t{1} << 50;  // More is no extent, but a seed or a mask.

// What shrinking leaves. Each applies only if the plan is still too large after the one before.
struct Floor {
  int64_t groups;
  int64_t size;
};
constexpr std::array<Floor, 3> kFloors = {{{4, 128}, {4, 64}, {2, 32}}};

// Of the launch that has most. The driver's choice of a work-group is taken to be 64 work-items.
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

double WorkItems(const v1::Plan& plan) {
  double items = 0;
  for (const v1::Launch& launch : plan.launches()) {
    items += std::accumulate(launch.global_size().begin(), launch.global_size().end(), 1.0,
                             std::multiplies<>());
  }
  return items;
}

class Shrinker {
 public:
  Shrinker(const Study& study, const Candidate& candidate, SizedPlan full)
      : workload_(study.workload()),
        strategy_(study.StrategyOf(candidate)),
        best_(std::move(full)) {
    const std::vector<Parameter>& parameters = study.spaces()[candidate.strategy].parameters();
    for (size_t k = 0; k < strategy_.parameters.size(); ++k) {  // Not the band count.
      values_.push_back(parameters[k].values[candidate.choice[k]]);
      if (values_.back().is_int()) NoteTile(values_.back().as_int());
    }
    for (const v1::Launch& launch : best_.plan.launches()) {
      for (const int64_t extent : launch.local_size()) NoteTile(extent);
    }
  }

  SizedPlan Run() && {
    v1::Device fewer = best_.device;
    fewer.set_compute_units(std::min(fewer.compute_units(), kFewComputeUnits));
    if (Work() > kSmallWork) Try(best_.sizes, fewer, kFloors[0].groups);
    for (const Floor& floor : kFloors) {
      while (Work() > kSmallWork && HalveOne(floor)) {
      }
    }
    return std::move(best_);
  }

 private:
  void NoteTile(int64_t extent) {
    if (extent <= 0) return;
    const int64_t odd = extent >> std::countr_zero(static_cast<uint64_t>(extent));
    if (odd > kLargestOddTile || std::lcm(odd_tile_, odd) > kLargestOddTile) return;
    odd_tile_ = std::lcm(odd_tile_, odd);
  }

  double Work() const {
    double work = 0;
    if (workload_.flops) {
      work = workload_.flops->Amount(FixedValues(best_.sizes, best_.device)).value_or(0) / 4;
    }
    for (const v1::Buffer& buffer : best_.plan.buffers()) {
      work += static_cast<double>(ElementCount(buffer));
    }
    return work + WorkItems(best_.plan);
  }

  // Whether the size spans one work-group's tile, so that less would only leave the tile part
  // empty.
  bool IsOneTile(const std::string& name, int64_t smaller) const {
    const auto items_at = [&](int64_t size) {
      Sizes sizes = best_.sizes;
      sizes[name] = size;
      const absl::StatusOr<SizedPlan> other = PlanAt(sizes, best_.device);
      return WorkItems(other.ok() ? other->plan : best_.plan);
    };
    const double items = WorkItems(best_.plan);
    return items_at(smaller) == items && items_at(2 * best_.sizes.at(name)) > items;
  }

  // Shrinks the largest size that can be.
  bool HalveOne(const Floor& floor) {
    std::vector<std::pair<std::string, int64_t>> order(best_.sizes.begin(), best_.sizes.end());
    std::ranges::sort(order, std::greater<>(), &std::pair<std::string, int64_t>::second);
    for (const auto& [name, size] : order) {
      if (size < 2 * odd_tile_ || size > kLargestSize) continue;
      const int64_t modulus =
          odd_tile_ * static_cast<int64_t>(std::bit_floor<uint64_t>(size / 2 / odd_tile_));
      Sizes sizes = best_.sizes;
      sizes[name] = modulus + size % modulus;
      if (sizes[name] < floor.size || IsOneTile(name, sizes[name])) continue;
      if (Try(sizes, best_.device, floor.groups)) return true;
    }
    return false;
  }

  bool Try(const Sizes& sizes, const v1::Device& device, int64_t least_groups) {
    absl::StatusOr<SizedPlan> next = PlanAt(sizes, device);
    if (!next.ok() || next->plan.launches_size() < best_.plan.launches_size() ||
        MostGroups(next->plan) < std::min(least_groups, MostGroups(best_.plan))) {
      return false;
    }
    best_ = *std::move(next);
    return true;
  }

  // Whether the candidate is in the space, which would take far longer to build.
  bool IsValid(const expr::List& fixed, const expr::List& slots) const {
    for (size_t k = 0; k < values_.size(); ++k) {
      const auto* formula = std::get_if<Formula>(&strategy_.parameters[k].values);
      if (formula == nullptr) continue;
      const absl::StatusOr<expr::Value> list = formula->Evaluate(fixed);
      if (!list.ok() || !list->is_list() ||
          std::ranges::count(list->as_list(), values_[k].Text(), &expr::Value::Text) == 0) {
        return false;
      }
    }
    return std::ranges::all_of(strategy_.constraints, [&](const Formula& constraint) {
      const absl::StatusOr<expr::Value> holds = constraint.Evaluate(slots);
      return holds.ok() && holds->Truth();
    });
  }

  absl::StatusOr<SizedPlan> PlanAt(const Sizes& sizes, const v1::Device& device) const {
    const expr::List fixed = FixedValues(sizes, device);
    expr::List slots = fixed;
    slots.insert(slots.end(), values_.begin(), values_.end());
    if (!IsValid(fixed, slots)) return Invalid("the candidate is not valid at these sizes");
    SizedPlan sized{sizes, device, best_.buffers};
    HONE_ASSIGN_OR_RETURN(sized.plan, PlanStrategy(strategy_, slots));
    for (size_t k = 0; k < sized.buffers.size(); ++k) {
      HONE_ASSIGN_OR_RETURN(*sized.buffers[k].mutable_buffer(),
                            PlanBuffer(workload_.buffers[k], fixed));
      *sized.plan.add_buffers() = sized.buffers[k].buffer();
    }
    return sized;
  }

  const Workload& workload_;
  const Strategy& strategy_;
  expr::List values_;
  int64_t odd_tile_ = 1;  // The odd factors of the parameters and of the work-groups' extents.
  SizedPlan best_;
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

absl::StatusOr<SizedPlan> AtStudySizes(const Study& study, const Candidate& candidate) {
  HONE_ASSIGN_OR_RETURN(v1::Plan plan, study.PlanOf(candidate));
  if (plan.launches().empty()) {
    HONE_ASSIGN_OR_RETURN(std::vector<RepeatedPlan> parts, InBands(study, candidate));
    return std::move(parts.back().sized);
  }
  plan.clear_bands();
  return SizedPlan{study.sizes(), study.device(), study.buffers(), std::move(plan)};
}

absl::StatusOr<SizedPlan> Miniature(const Study& study, const Candidate& candidate) {
  HONE_ASSIGN_OR_RETURN(SizedPlan full, AtStudySizes(study, candidate));
  const auto from_file = [](const BufferSpec& spec) { return spec.file || spec.expected; };
  if (std::ranges::any_of(study.workload().buffers, from_file)) return full;
  return Shrinker(study, candidate, std::move(full)).Run();
}

}  // namespace hone
