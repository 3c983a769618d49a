#include "core/range/selector.h"

#include <cmath>

namespace hone {

float DoublingsBetween(std::span<const int64_t> a, std::span<const int64_t> b) {
  float sum = 0;
  for (size_t k = 0; k < a.size(); ++k) {
    sum += std::abs(hone_impl_coordinate(a.data(), 2 * k) - hone_impl_coordinate(b.data(), 2 * k));
  }
  return sum;
}

void Selector::PlacePoints() {
  coordinates.assign(scales.size() * width(), 0);
  for (size_t c = 0; c < scales.size(); ++c) {
    for (size_t p = 0; p < fastest.size(); ++p) {
      coordinates[c * width() + p] = hone_impl_coordinate(&points[p * size_count()], c) * scales[c];
    }
  }
}

Ranking Selector::Rank(std::span<const int64_t> sizes) const {
  const hone_impl_selector view{size_count(),   offsets.size(), fastest.size(),     points.data(),
                                fastest.data(), scales.data(),  coordinates.data(), weights.data(),
                                offsets.data(), tilings.data()};
  Ranking ranking;
  ranking.count_ = offsets.size();
  hone_impl_predict(&view, sizes.data(), ranking.losses_.data());
  return ranking;
}

}  // namespace hone
