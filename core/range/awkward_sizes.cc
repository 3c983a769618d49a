#include "core/range/awkward_sizes.h"

#include <algorithm>

#include "core/range/size_range.h"

namespace hone {
namespace {

// A few more than trust needs, since the reference may not run at all of them.
constexpr size_t kWantedCount = kLeastSizesForTrust + 8;
constexpr double kMostSizesListed = 4096;
constexpr int kAttemptsAtAValue = 24;
constexpr int kMostRandomDraws = 2000;

bool IsPrime(int64_t number) {
  for (int64_t factor = 2; factor * factor <= number; ++factor) {
    if (number % factor == 0) return false;
  }
  return number > 1;
}

std::set<int64_t> AwkwardValues(const v1::Span& span, const std::set<int>& tiles) {
  constexpr int64_t kLargestPrimeSought = int64_t{1} << 32;
  std::set<int64_t> values;
  const auto add = [&](int64_t value) { values.insert(RoundInto(span, value)); };
  const auto add_with_sides = [&](int64_t value) {
    const int64_t middle = RoundInto(span, value);
    for (const int64_t side :
         {-span.step(), int64_t{0}, std::min(span.step(), span.high() - middle)}) {
      add(middle + side);
    }
  };
  // The first multiple of `unit`, or with `stride` 2 the first odd one, that is not below the span.
  const auto first_multiple = [&](int64_t unit, int64_t stride) {
    const int64_t count = std::max<int64_t>(span.low() - 1, 0) / unit + 1;
    return (count | (stride - 1)) * unit;
  };
  add_with_sides(span.low());
  add_with_sides(span.high());
  for (const int tile : tiles) add_with_sides(first_multiple(tile, 1));
  for (int64_t alignment = 1; alignment <= 256; alignment *= 2) {
    add(first_multiple(alignment, 2) + 2 * alignment);
  }
  for (int64_t prime = std::max<int64_t>(span.low(), 2);
       prime <= std::min(span.high(), kLargestPrimeSought); prime *= 4) {
    while (!IsPrime(prime)) ++prime;
    add(prime);
  }
  return values;
}

}  // namespace

AwkwardSizes ChooseAwkwardSizes(const Spans& spans, const std::set<int>& tiles,
                                const std::vector<SizeValues>& known,
                                const std::function<bool(const SizeValues&)>& allows) {
  AwkwardSizes chosen;
  const auto add = [&](const SizeValues& values) {
    if (!Holds(spans, values) || !allows(values)) return false;
    chosen.sizes.insert(values);
    return true;
  };
  std::vector<SizeValues> all;
  if (CountSizes(spans) <= kMostSizesListed) {
    all = ListSizes(spans);
    std::erase_if(all, std::not_fn(allows));
    if (all.size() <= kWantedCount) return {{all.begin(), all.end()}, /*is_complete=*/true};
  }
  const auto draw = [&](Rng& rng, double reach) {
    SizeValues values;
    for (const v1::Span& span : spans) values.push_back(DrawFromSpan(span, rng, reach));
    return values;
  };

  SizeValues lows, highs;
  for (const v1::Span& span : spans) {
    lows.push_back(span.low());
    highs.push_back(span.high());
  }
  add(lows);
  if (!add(highs)) {
    std::vector<SizeValues> usable = known;
    std::erase_if(usable, std::not_fn(allows));
    if (!usable.empty()) add(std::ranges::max(usable, {}, VolumeOf));
    // A buffer's shape usually has one or two of the sizes.
    for (int a = 0; a < spans.size() && !usable.empty(); ++a) {
      for (int b = a; b < spans.size(); ++b) {
        add(std::ranges::max(usable, {},
                             [&](const auto& own) { return VolumeOf({own[a], own[b]}); }));
      }
    }
  }

  for (int position = 0; position < spans.size(); ++position) {
    for (const int64_t value : AwkwardValues(spans[position], tiles)) {
      Rng rng(static_cast<uint64_t>(value) * spans.size() + position);
      for (int attempt = 0; attempt < kAttemptsAtAValue; ++attempt) {
        SizeValues values = draw(rng, 0.5 + 0.5 * attempt / kAttemptsAtAValue);
        values[position] = value;
        if (add(values)) break;
      }
    }
  }

  Rng rng(0);
  for (int k = 0; k < kMostRandomDraws && chosen.sizes.size() < kWantedCount; ++k) {
    add(draw(rng, std::min(1.0, 0.6 + 4.0 * k / kMostRandomDraws)));
  }
  for (size_t k = 0; k < all.size() && chosen.sizes.size() < kWantedCount; ++k) add(all[k]);
  return chosen;
}

}  // namespace hone
