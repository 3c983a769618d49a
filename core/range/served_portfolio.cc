#include "core/range/served_portfolio.h"

#include <algorithm>
#include <cmath>

#include "core/base/status.h"

namespace hone {
namespace {

// These keep the selector's arithmetic far from overflow.
constexpr int32_t kLargestTilingFigure = 1 << 20;
constexpr float kLargestWeight = 1e9;
// The sum of the sizes' differences, in doublings, up to which two sets of sizes are near.
constexpr float kNearDoublings = 2;

bool IsModest(float number) { return std::abs(number) <= kLargestWeight; }

bool IsValidTiling(const v1::Tiling& tiling, int size_count) {
  const auto is_count = [](int32_t figure) { return figure > 0 && figure <= kLargestTilingFigure; };
  return tiling.first() >= 0 && tiling.first() < size_count && tiling.second() >= -1 &&
         tiling.second() < size_count && is_count(tiling.first_tile()) &&
         is_count(tiling.second_tile()) && is_count(tiling.slots()) && IsModest(tiling.slope());
}

bool IsValidSelector(const v1::Selector& selector, int64_t member_count, int64_t size_count) {
  const int64_t point_count = selector.fastest_size();
  const int64_t width = (point_count + HONE_IMPL_LANES - 1) / HONE_IMPL_LANES * HONE_IMPL_LANES;
  const auto is_member = [&](int32_t position) { return position >= 0 && position < member_count; };
  const auto is_tiling = [&](const v1::Tiling& tiling) {
    return IsValidTiling(tiling, static_cast<int>(size_count));
  };
  return point_count > 0 && point_count <= kMostSelectorPoints &&
         selector.points_size() == point_count * size_count &&
         selector.scales_size() == 2 * size_count && selector.offsets_size() == member_count &&
         selector.weights_size() == width * member_count &&
         selector.tilings_size() == HONE_IMPL_TILINGS * member_count &&
         std::ranges::all_of(selector.points(), [](int64_t size) { return size >= 0; }) &&
         std::ranges::all_of(selector.fastest(), is_member) &&
         std::ranges::all_of(selector.scales(), IsModest) &&
         std::ranges::all_of(selector.offsets(), IsModest) &&
         std::ranges::all_of(selector.weights(), IsModest) &&
         std::ranges::all_of(selector.tilings(), is_tiling);
}

Selector ToSelector(const v1::Selector& message) {
  Selector selector{.points = {message.points().begin(), message.points().end()},
                    .fastest = {message.fastest().begin(), message.fastest().end()},
                    .scales = {message.scales().begin(), message.scales().end()},
                    .weights = {message.weights().begin(), message.weights().end()},
                    .offsets = {message.offsets().begin(), message.offsets().end()}};
  for (const v1::Tiling& tiling : message.tilings()) {
    selector.tilings.push_back({tiling.first(), tiling.second(), tiling.first_tile(),
                                tiling.second_tile(), tiling.slots(), tiling.splits() ? 1 : 0,
                                tiling.slope()});
  }
  selector.PlacePoints();
  return selector;
}

}  // namespace

absl::Status CheckPortfolio(const v1::Portfolio& portfolio) {
  const int size_count = portfolio.spans_size();
  if (portfolio.members().empty() || portfolio.members_size() > kMostMembers ||
      portfolio.keep() > kMostMembers) {
    return Invalid("a portfolio must have from 1 to ", kMostMembers, " members");
  }
  if (size_count == 0 || !AreValid(portfolio.spans(), size_count)) {
    return Invalid("a portfolio's spans are not valid");
  }
  for (const v1::Member& member : portfolio.members()) {
    if (member.variants().empty() || member.variants_size() > kMostVariants ||
        (member.has_trust() && !AreValid(member.trust().spans(), size_count))) {
      return Invalid("a member of a portfolio is not valid");
    }
  }
  if (!IsValidSelector(portfolio.selector(), portfolio.members_size(), size_count)) {
    return Invalid("a selector is not valid");
  }
  return absl::OkStatus();
}

v1::Selector Describe(const Selector& selector) {
  v1::Selector message;
  message.mutable_points()->Assign(selector.points.begin(), selector.points.end());
  message.mutable_fastest()->Assign(selector.fastest.begin(), selector.fastest.end());
  message.mutable_scales()->Assign(selector.scales.begin(), selector.scales.end());
  message.mutable_weights()->Assign(selector.weights.begin(), selector.weights.end());
  message.mutable_offsets()->Assign(selector.offsets.begin(), selector.offsets.end());
  for (const Tiling& tiling : selector.tilings) {
    v1::Tiling& described = *message.add_tilings();
    described.set_first(tiling.first);
    described.set_second(tiling.second);
    described.set_first_tile(tiling.first_tile);
    described.set_second_tile(tiling.second_tile);
    described.set_slots(tiling.slots);
    described.set_splits(tiling.splits != 0);
    described.set_slope(tiling.slope);
  }
  return message;
}

absl::StatusOr<ServedPortfolio> ServedPortfolio::Create(const Workload& workload,
                                                        const v1::Device& device,
                                                        v1::Portfolio portfolio) {
  HONE_RETURN_IF_ERROR(CheckPortfolio(portfolio));
  if (!AreValid(portfolio.spans(), workload.default_sizes.size())) {
    return Invalid("the portfolio is for other sizes than those of ", workload.name);
  }
  ServedPortfolio served;
  served.selector_ = ToSelector(portfolio.selector());
  for (v1::Member& message : *portfolio.mutable_members()) {
    const std::optional<Member> member = MemberOf(workload, message);
    served.members_.push_back(member ? BoundMember::Create(workload, device, *member)
                                     : std::nullopt);
    if (portfolio.workload_id() != workload.id || !message.failure().empty()) message.clear_trust();
  }
  served.message_ = std::move(portfolio);
  return served;
}

std::optional<Candidate> ServedPortfolio::CandidateIn(const Study& study, int position) const {
  const BoundMember* bound = member(position);
  const auto slots = bound != nullptr ? bound->SlotsAt(ValuesOf(study.sizes())) : std::nullopt;
  return slots ? study.Find(bound->strategy().key, bound->ParamsIn(*slots)) : std::nullopt;
}

bool ServedPortfolio::IsTrusted(int position, std::span<const int64_t> sizes,
                                std::span<const int64_t> buffer_bytes) const {
  const v1::Member& member = message_.members(position);
  return member.has_trust() && Holds(member.trust().spans(), sizes) &&
         std::ranges::equal(buffer_bytes, member.trust().most_bytes(), std::less_equal());
}

bool ServedPortfolio::IsTrainedNear(std::span<const int64_t> sizes) const {
  for (size_t start = 0; start < selector_.points.size(); start += sizes.size()) {
    if (DoublingsBetween(sizes, {&selector_.points[start], sizes.size()}) <= kNearDoublings) {
      return true;
    }
  }
  return false;
}

}  // namespace hone
