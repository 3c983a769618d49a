#include "daemon/worker/row_order.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <random>
#include <span>

namespace hone {
namespace {

using Point = std::array<float, 2>;

// Gives the worst relative error once shuffled rows, each off by an ulp or two, have been paired. A
// coordinate takes only `levels` values, or any for 0.
double WorstErrorAfterPairing(std::array<int, 2> levels) {
  constexpr size_t kCount = 20'000;
  std::mt19937 rng(1);
  std::uniform_real_distribution<float> uniform(1, 2);
  std::vector<Point> want(kCount);
  std::vector<Point> got(kCount);
  for (size_t row = 0; row < kCount; ++row) {
    for (size_t k = 0; k < 2; ++k) {
      want[row][k] =
          levels[k] == 0 ? uniform(rng) : 0.1F * static_cast<float>(1 + rng() % levels[k]);
      got[row][k] = want[row][k] * (1 + 2e-7F * (uniform(rng) - 1.5F));
    }
  }
  std::ranges::shuffle(got, rng);
  const auto bytes_of = [](const std::vector<Point>& points) {
    const std::span bytes = std::as_bytes(std::span(points));
    return std::vector<std::byte>(bytes.begin(), bytes.end());
  };
  std::vector<std::byte> got_bytes = bytes_of(got);
  std::vector<std::byte> want_bytes = bytes_of(want);
  PairRows({{&ElementOf(v1::ELEMENT_TYPE_FLOAT), sizeof(Point), &got_bytes, &want_bytes}}, kCount);
  std::memcpy(got.data(), got_bytes.data(), got_bytes.size());
  std::memcpy(want.data(), want_bytes.data(), want_bytes.size());
  double worst = 0;
  for (size_t row = 0; row < kCount; ++row) {
    for (size_t k = 0; k < 2; ++k)
      worst = std::max<double>(worst, std::abs(got[row][k] / want[row][k] - 1));
  }
  return worst;
}

TEST(PairRows, FindsEachRowsPartnerDespiteRoundingAndTies) {
  for (const std::array<int, 2> levels : {std::array{0, 0}, {8, 0}, {0, 8}, {8, 8}, {1, 300}}) {
    EXPECT_LT(WorstErrorAfterPairing(levels), 1e-6) << levels[0] << " " << levels[1];
  }
}

}  // namespace
}  // namespace hone
