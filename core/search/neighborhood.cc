#include "core/search/neighborhood.h"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "core/expr/value.h"

namespace hone {
namespace {

// A parameter with more values moves by steps that double, instead of to every value.
constexpr uint32_t kFewValues = 32;

}  // namespace

Neighborhood::Neighborhood(Space space) : space_(std::move(space)) {
  for (const Parameter& parameter : space_.parameters()) {
    std::vector<uint32_t>& positions = powers_of_two_.emplace_back();
    for (uint32_t i = 0; i < parameter.values.size(); ++i) {
      const expr::Value& value = parameter.values[i];
      if (value.is_int() && std::has_single_bit(static_cast<uint64_t>(value.as_int()))) {
        positions.push_back(i);
      }
    }
  }
}

std::vector<SpaceChoice> Neighborhood::Around(const SpaceChoice& centre, Rng& rng) const {
  std::vector<std::pair<size_t, uint32_t>> moves;
  for (size_t parameter = 0; parameter < centre.size(); ++parameter) {
    for (const uint32_t position : Moves(parameter, centre[parameter])) {
      if (position != centre[parameter]) moves.emplace_back(parameter, position);
    }
  }
  std::vector<SpaceChoice> neighbors;
  for (const auto& [parameter, position] : moves) {
    SpaceChoice choice = centre;
    choice[parameter] = position;
    if (space_.Contains(choice)) neighbors.push_back(choice);
    const auto& [other, other_position] = moves[rng() % moves.size()];
    choice[other] = other_position;
    if (space_.Contains(choice)) neighbors.push_back(std::move(choice));
  }
  return neighbors;
}

std::vector<uint32_t> Neighborhood::Moves(size_t parameter, uint32_t position) const {
  const auto count = static_cast<uint32_t>(space_.parameters()[parameter].values.size());
  if (count <= kFewValues) {
    std::vector<uint32_t> all(count);
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  std::vector<uint32_t> moves = powers_of_two_[parameter];
  for (uint32_t step = 1; step < count; step *= 2) {
    if (step <= position) moves.push_back(position - step);
    if (position + step < count) moves.push_back(position + step);
  }
  return moves;
}

}  // namespace hone
