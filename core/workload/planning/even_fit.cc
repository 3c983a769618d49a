#include "core/workload/planning/even_fit.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "core/workload/planning/resizer.h"

namespace hone {
namespace {

constexpr int64_t kLargestRoundedSize = int64_t{1} << 50;

// Returns how far a size must grow to add a row of work-groups, if there is such a step.
std::optional<int64_t> GridStep(const Resizer& resizer, const SizedPlan& sized,
                                const std::string& name) {
  const auto items_at = [&](int64_t size) {
    Sizes sizes = sized.sizes;
    sizes[name] = size;
    return resizer.WorkItemsAt(sizes, sized.device);
  };
  const auto grows_after = [&](int64_t size) { return items_at(size + 1) > items_at(size); };
  if (grows_after(2) && grows_after(3)) return 1;
  for (const int64_t tile : resizer.tiles().possible) {
    if (grows_after(2 * tile) && grows_after(3 * tile)) return tile;
  }
  return std::nullopt;
}

}  // namespace

std::vector<EvenFit> EvenFits(const Study& study, const Candidate& candidate,
                              const SizedPlan& ragged) {
  const Resizer resizer(study, candidate, ragged.plan);
  Sizes sizes = ragged.sizes;
  std::string constraint;
  const auto round_up = [&](const std::string& name, int64_t tile) {
    int64_t& size = sizes[name];
    if (size % tile == 0 || size > kLargestRoundedSize) return;
    size += tile - size % tile;
    absl::StrAppend(&constraint, constraint.empty() ? "" : " and ", name, " % ", tile, " == 0");
  };
  std::vector<EvenFit> fits;
  const auto add_fit = [&] {
    if (constraint.empty() || (!fits.empty() && fits.back().constraint == constraint)) return;
    absl::StatusOr<SizedPlan> sized = resizer.PlanAt(sizes, ragged.device);
    if (sized.ok()) fits.push_back({*std::move(sized), constraint});
  };

  int64_t largest = resizer.tiles().stated.empty() ? 1 : *resizer.tiles().stated.rbegin();
  std::vector<std::string> others;
  for (const auto& [name, size] : ragged.sizes) {
    const std::optional<int64_t> step = GridStep(resizer, ragged, name);
    if (step.value_or(1) == 1) {
      others.push_back(name);
    } else {
      round_up(name, *step);
      largest = std::max(largest, *step);
    }
  }
  add_fit();
  for (const std::string& name : others) {
    if (sizes[name] > largest) round_up(name, largest);
  }
  add_fit();
  return fits;
}

}  // namespace hone
