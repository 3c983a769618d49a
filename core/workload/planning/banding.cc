#include "core/workload/planning/banding.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/status.h"
#include "core/workload/planning/planner.h"

namespace hone {
namespace {

constexpr size_t kCountsByDefault = 7;
// The device holds three bands in flight, and a copy of one for checking.
constexpr int64_t kBandCopies = 4;
constexpr size_t kMostPlanBytes = 16 << 20;  // A plan travels as one message.

struct SizeCondition {
  std::string text;
  std::string where;
};

// Returns the conditions on a candidate that depend on the size in `slot`.
std::vector<SizeCondition> ConditionsOn(const Strategy& strategy, int slot) {
  std::vector<SizeCondition> conditions;
  for (const Formula& formula : strategy.constraints) {
    if (!UsesSlot(formula.expression, slot)) continue;
    conditions.push_back({formula.expression.text(), formula.where});
  }
  for (const ParameterSpec& parameter : strategy.parameters) {
    const auto* values = std::get_if<Formula>(&parameter.values);
    if (values == nullptr || !UsesSlot(values->expression, slot)) continue;
    conditions.push_back(
        {absl::StrCat(parameter.name, " in (", values->expression.text(), ")"), values->where});
  }
  return conditions;
}

}  // namespace

absl::StatusOr<Banding> Banding::Create(const Workload& workload, const Sizes& sizes,
                                        const v1::Device& device, std::vector<v1::Buffer> buffers) {
  if (!workload.bands) return Invalid(workload.name, " has no [bands]");
  const BandsSpec& spec = *workload.bands;
  const expr::List fixed = FixedValues(sizes, device);
  Banding banding;
  banding.name_ = spec.size;
  banding.slot_ = SlotOf(sizes, spec.size);
  banding.size_ = sizes.at(spec.size);
  banding.buffers_ = std::move(buffers);
  banding.cut_ = spec.cut;
  HONE_ASSIGN_OR_RETURN(banding.halo_, spec.halo.Count(fixed, 0));
  for (const v1::Buffer& buffer : banding.buffers_) {
    if (buffer.role() == v1::BUFFER_ROLE_IN) continue;
    if (const int64_t lack = banding.size_ - buffer.shape(0); lack > banding.halo_) {
      return Invalid(spec.halo.where, ": output ", buffer.name(), " is ", lack, " shorter than ",
                     spec.size, ", so the halo must be at least that, or the bands leave gaps");
    }
  }
  HONE_RETURN_IF_ERROR(banding.ChooseCounts(spec, device));
  HONE_RETURN_IF_ERROR(banding.CheckExtents(workload, fixed));
  return banding;
}

absl::Status Banding::ChooseCounts(const BandsSpec& spec, const v1::Device& device) {
  const auto usable = [&](int64_t count) { return Divides(count) && Fits(count, device); };
  std::ranges::copy_if(spec.counts, std::back_inserter(counts_), usable);
  for (int64_t count = 1; spec.counts.empty() && count <= kMostBands; count *= 2) {
    if (counts_.size() < kCountsByDefault && usable(count)) counts_.push_back(count);
  }
  if (counts_.empty()) {
    return absl::OutOfRangeError(absl::StrCat(
        spec.where, ": no band count divides ", name_, " = ", size_, " into bands that fit ",
        device.name(), " and are at least ", std::max<int64_t>(1, halo_), " long"));
  }
  if (usable(1)) return absl::OkStatus();
  for (reference_count_ = 2; reference_count_ <= kMostBands; ++reference_count_) {
    if (usable(reference_count_) && std::ranges::count(counts_, reference_count_) == 0) {
      return absl::OkStatus();
    }
  }
  return absl::OutOfRangeError(absl::StrCat(
      spec.where, ": the reference must run in bands too, and no other count is left for it"));
}

absl::Status Banding::CheckExtents(const Workload& workload, expr::List slots) const {
  std::set<int64_t> sizes = SizesOf(reference_count_);
  for (const int64_t count : counts_) sizes.merge(SizesOf(count));
  for (const int64_t size : sizes) {
    slots[slot_] = expr::Value(size);
    for (size_t k = 0; k < buffers_.size(); ++k) {
      if (!cut_[k]) continue;
      HONE_ASSIGN_OR_RETURN(const int64_t extent, workload.buffers[k].shape[0].Count(slots, 1));
      if (extent - size == buffers_[k].shape(0) - size_) continue;
      return UncuttableError(workload.buffers[k], name_);
    }
  }
  return absl::OkStatus();
}

// Whether each of `count` bands is at least as long as the halo. A halo then lies within the next
// band, which lets `inout` buffers be updated in place.
bool Banding::Divides(int64_t count) const {
  if (count == 1) return true;
  if (size_ / count < std::max<int64_t>(1, halo_)) return false;
  for (size_t k = 0; k < buffers_.size(); ++k) {
    if (cut_[k] && size_ / count + halo_ + buffers_[k].shape(0) - size_ < 1) return false;
  }
  return true;
}

bool Banding::Fits(int64_t count, const v1::Device& device) const {
  const int64_t longest = *SizesOf(count).rbegin();
  int64_t total = 0;
  for (size_t k = 0; k < buffers_.size(); ++k) {
    const int64_t bytes = SliceOf(k, {0, 0, longest, longest}).size_bytes();
    if (bytes + 2 * kGuardBytes > device.max_allocation_bytes()) return false;
    total += bytes;
  }
  // A single band is not pipelined, but may share the device with buffers left by shorter bands.
  return total * (count == 1 ? kBandCopies - 1 : kBandCopies) <= device.global_memory_bytes();
}

std::string Banding::key() const { return absl::StrCat(name_, " ", halo_); }

Banding::BandRows Banding::RowsOf(int64_t band, int64_t count) const {
  const auto boundary = [&](int64_t k) { return size_ / count * k + size_ % count * k / count; };
  const int64_t first = boundary(band);
  const int64_t last = boundary(band + 1);
  return {first - std::min(halo_, first), first, last, last + std::min(halo_, size_ - last)};
}

std::set<int64_t> Banding::SizesOf(int64_t count) const {
  std::set<int64_t> sizes;
  for (int64_t band = 0; band < count; ++band) {
    const BandRows rows = RowsOf(band, count);
    sizes.insert(rows.end - rows.start);
  }
  return sizes;
}

v1::Slice Banding::SliceOf(size_t buffer, const BandRows& rows) const {
  const v1::Buffer& whole = buffers_[buffer];
  v1::Slice slice;
  slice.set_size_bytes(whole.size_bytes());
  if (!cut_[buffer]) return slice;
  const int64_t row_bytes = whole.size_bytes() / whole.shape(0);
  const int64_t excess = whole.shape(0) - size_;
  slice.set_cut(true);
  slice.set_offset_bytes(rows.start * row_bytes);
  slice.set_size_bytes((rows.end - rows.start + excess) * row_bytes);
  if (whole.role() == v1::BUFFER_ROLE_IN) return slice;
  slice.set_keep_offset_bytes((rows.first - rows.start) * row_bytes);
  slice.set_keep_bytes((rows.last - rows.first + (rows.last == size_ ? excess : 0)) * row_bytes);
  return slice;
}

absl::StatusOr<v1::Plan> Banding::Plan(const Strategy& strategy, expr::List slots,
                                       int64_t count) const {
  // The undivided plan may fail, as when a size overflows an int argument, although every band
  // works.
  v1::Plan plan = PlanStrategy(strategy, slots).value_or(v1::Plan());
  std::map<int64_t, v1::Plan> by_size;
  for (const int64_t size : SizesOf(count)) {
    slots[slot_] = expr::Value(size);
    HONE_ASSIGN_OR_RETURN(by_size[size], PlanStrategy(strategy, slots));
  }
  plan.set_source(by_size.begin()->second.source());
  plan.set_build_options(strategy.options);
  plan.set_target(strategy.target);
  size_t plan_bytes = 0;
  for (int64_t k = 0; k < count; ++k) {
    const BandRows rows = RowsOf(k, count);
    v1::Band& band = *plan.add_bands();
    *band.mutable_launches() = by_size[rows.end - rows.start].launches();
    *band.mutable_scratch() = by_size[rows.end - rows.start].scratch();
    for (size_t buffer = 0; buffer < buffers_.size(); ++buffer) {
      *band.add_slices() = SliceOf(buffer, rows);
    }
    if ((plan_bytes += band.ByteSizeLong()) > kMostPlanBytes) {
      return Invalid("the plan of ", strategy.name, " in ", count,
                     " bands is larger than the limit of ", kMostPlanBytes >> 20, " MiB");
    }
  }
  return plan;
}

// Each band size gets its own fixed slot. Every condition is parsed once for each band size, with
// the split size's name bound to that slot.
absl::StatusOr<Space> BuildBandedSpace(const Banding& banding, const Strategy& strategy,
                                       const Sizes& sizes, std::vector<Parameter> parameters,
                                       expr::List fixed) {
  Parameter band_count{.name = kBandsParameter};
  std::map<int64_t, size_t> slot_of_size;
  for (const int64_t count : banding.counts()) {
    band_count.values.emplace_back(count);
    for (const int64_t size : banding.SizesOf(count)) {
      if (slot_of_size.emplace(size, fixed.size()).second) fixed.emplace_back(size);
    }
  }
  parameters.push_back(std::move(band_count));
  std::vector<std::string> names = FixedNames(sizes);
  names.resize(fixed.size());
  for (const Parameter& parameter : parameters) names.push_back(parameter.name);

  std::vector<Constraint> constraints;
  const auto add = [&](const std::string& text, const std::string& where) {
    HONE_ASSIGN_OR_RETURN(expr::Expression test, At(where, expr::Expression::Parse(text, names)));
    constraints.push_back({std::move(test), where});
    return absl::OkStatus();
  };
  for (const Formula& formula : strategy.constraints) {
    HONE_RETURN_IF_ERROR(add(formula.expression.text(), formula.where));
  }
  const std::vector<SizeCondition> conditions = ConditionsOn(strategy, banding.slot());
  const std::string size_name = std::exchange(names[banding.slot()], "");
  for (const int64_t count : banding.counts()) {
    for (const int64_t size : banding.SizesOf(count)) {
      names[slot_of_size[size]] = size_name;
      for (const auto& [text, where] : conditions) {
        HONE_RETURN_IF_ERROR(
            add(absl::StrCat(kBandsParameter, " != ", count, " or (", text, ")"), where));
      }
      names[slot_of_size[size]].clear();
    }
  }
  return Space::Build(strategy.name, std::move(parameters), constraints, std::move(fixed));
}

v1::Plan InOneBand(v1::Plan plan) {
  v1::Band& band = *plan.add_bands();
  *band.mutable_launches() = plan.launches();
  *band.mutable_scratch() = plan.scratch();
  for (const v1::Buffer& buffer : plan.buffers()) {
    v1::Slice& slice = *band.add_slices();
    slice.set_cut(true);
    slice.set_size_bytes(buffer.size_bytes());
    if (buffer.role() != v1::BUFFER_ROLE_IN) slice.set_keep_bytes(buffer.size_bytes());
  }
  return plan;
}

v1::Plan LongestBand(v1::Plan plan) {
  if (plan.bands().empty()) return plan;
  const v1::Band& band = *std::ranges::max_element(plan.bands(), {}, [](const v1::Band& each) {
    return std::ranges::find_if(each.slices(), &v1::Slice::cut)->size_bytes();
  });
  *plan.mutable_launches() = band.launches();
  *plan.mutable_scratch() = band.scratch();
  for (int k = 0; k < plan.buffers_size(); ++k) {
    *plan.mutable_buffers(k) = SlicedBuffer(plan.buffers(k), band.slices(k));
  }
  plan.clear_bands();
  return plan;
}

v1::Buffer SlicedBuffer(v1::Buffer whole, const v1::Slice& slice) {
  if (slice.size_bytes() == whole.size_bytes()) return whole;
  whole.set_shape(0, slice.size_bytes() / (whole.size_bytes() / whole.shape(0)));
  whole.set_size_bytes(slice.size_bytes());
  return whole;
}

absl::Status UncuttableError(const BufferSpec& buffer, const std::string& size) {
  return buffer.shape[0].Error("must be ", size, ", give or take a constant, for ",
                               "[bands] to cut ", buffer.name,
                               "; put any factor in a second extent");
}

}  // namespace hone
