#ifndef HONE_CORE_RANGE_SELECTOR_H_
#define HONE_CORE_RANGE_SELECTOR_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace hone {

#define HONE_IMPL_FUNCTION inline
#include "core/range/ranking.inc"
#undef HONE_IMPL_FUNCTION

// The value of each of a workload's sizes, in the order of their names.
using SizeValues = std::vector<int64_t>;

using Tiling = hone_impl_tiling;

inline constexpr int kMostMembers = HONE_IMPL_MOST_MEMBERS;
inline constexpr int kMostSelectorPoints = HONE_IMPL_MOST_POINTS;

// The sum of the differences between two sets of sizes, counted in doublings.
float DoublingsBetween(std::span<const int64_t> a, std::span<const int64_t> b);

// A portfolio's members at some sizes, the most promising first.
class Ranking {
 public:
  // Returns a member's position in the portfolio, or -1 after the last.
  int Next() { return hone_impl_take_best(losses_.data(), count_, &taken_); }

 private:
  friend struct Selector;

  std::array<float, kMostMembers> losses_;
  size_t count_ = 0;
  uint64_t taken_ = 0;
};

// The small model that ranks a portfolio at given sizes. ranking.inc explains its fields. Safe from
// any thread.
struct Selector {
  size_t size_count() const { return scales.size() / 2; }
  // The length of a row of `coordinates` or `weights`.
  size_t width() const {
    return (fastest.size() + HONE_IMPL_LANES - 1) / HONE_IMPL_LANES * HONE_IMPL_LANES;
  }

  // Works out `coordinates` from `points` and `scales`.
  void PlacePoints();

  // Allocates nothing.
  Ranking Rank(std::span<const int64_t> sizes) const;

  std::vector<int64_t> points;
  std::vector<int32_t> fastest;
  std::vector<float> scales;
  std::vector<float> coordinates;
  std::vector<float> weights;
  std::vector<float> offsets;
  std::vector<Tiling> tilings;
};

}  // namespace hone

#endif  // HONE_CORE_RANGE_SELECTOR_H_
