#include "daemon/worker/tolerance.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <optional>
#include <vector>

#include "core/expr/random.h"
#include "core/workload/data/element.h"

namespace hone {
namespace {

// A buffer is sampled in this many runs of elements, and read whole in longer ones.
constexpr int64_t kSampledRuns = 256;
constexpr int64_t kSampledRunLength = 256;
constexpr int64_t kWholeRunLength = 1 << 16;
// With fewer ordinary values than this in the sample, the whole buffer is searched for them.
constexpr size_t kLeastOrdinary = 32;
constexpr size_t kMostKept = 1 << 16;

// A value is much repeated if it makes up this share of the non-zero ones.
constexpr double kRepeatedShare = 1.0 / 16;
// Repeated values are set aside if they make the median this many times larger.
constexpr double kDominance = 4;
// What is left when a sum cancels is about an ulp of its terms. Values this many times smaller than
// an ulp of the median, if they make up this share, are results of their own.
constexpr double kBelowRounding = 1024;
constexpr double kTinyShare = 1.0 / 64;
constexpr double kFewUlps = 4;

// Gives the values of `count` elements from `first` on.
using Reader = std::function<std::vector<double>(int64_t first, int64_t count)>;

Reader ReaderOf(const v1::Buffer& layout, const Contents& contents) {
  return [&element = ElementOf(layout.type()), &contents](int64_t first, int64_t count) {
    std::vector<std::byte> bytes(count * element.size_bytes);
    contents(first * element.size_bytes, bytes.size(), bytes.data());
    std::vector<double> values(count);
    element.Decode(bytes.data(), absl::MakeSpan(values));
    return values;
  };
}

// Gives 0 for an element that still has its initial value.
Reader ReaderOfWritten(const v1::Buffer& layout, const Contents& contents,
                       const Contents& initial) {
  return [&](int64_t first, int64_t count) {
    std::vector<double> values = ReaderOf(layout, contents)(first, count);
    std::ranges::transform(values, ReaderOf(layout, initial)(first, count), values.begin(),
                           [](double value, double before) { return value == before ? 0 : value; });
    return values;
  };
}

double EpsilonOf(const Element& element) { return std::ldexp(1, -element.format.fraction_bits); }

// Four ulps of an 8-bit float are as large as the number itself, so those get one.
double FewUlpsOf(const Element& element) {
  return (element.size_bytes == 1 ? 1 : kFewUlps) * EpsilonOf(element);
}

bool HasMagnitude(double value) { return value != 0 && std::isfinite(value); }

// The finite, non-zero magnitudes in a sample, in order. The runs start at random, so that they do
// not fall in step with rows.
std::vector<double> SampleMagnitudes(const Reader& read, int64_t count) {
  const int64_t runs = count > kSampledRuns * kSampledRunLength ? kSampledRuns : 1;
  const int64_t stretch = count / runs;
  const int64_t length = runs == 1 ? count : kSampledRunLength;
  std::vector<double> magnitudes;
  for (int64_t run = 0; run < runs; ++run) {
    const auto skip = static_cast<int64_t>(expr::RandomBits(0, run) % (stretch - length + 1));
    for (const double value : read(run * stretch + skip, length)) {
      if (HasMagnitude(value)) magnitudes.push_back(std::abs(value));
    }
  }
  std::ranges::sort(magnitudes);
  return magnitudes;
}

// The first finite, non-zero magnitudes in the whole buffer that are not `excluded`, in order.
std::vector<double> FindMagnitudes(const Reader& read, int64_t count,
                                   const std::vector<double>& excluded) {
  std::vector<double> magnitudes;
  for (int64_t at = 0; at < count && magnitudes.size() < kMostKept; at += kWholeRunLength) {
    for (const double value : read(at, std::min(kWholeRunLength, count - at))) {
      if (HasMagnitude(value) && std::ranges::count(excluded, std::abs(value)) == 0) {
        magnitudes.push_back(std::abs(value));
      }
    }
  }
  std::ranges::sort(magnitudes);
  return magnitudes;
}

double Middle(absl::Span<const double> sorted) { return sorted[(sorted.size() - 1) / 2]; }

// Leaves out, at either end, what is too little to count as much repeated, such as a border. It is
// 0 for a few values, which may lie close together by chance.
double Spread(absl::Span<const double> sorted) {
  if (sorted.size() < kLeastOrdinary) return 0;
  const auto outlying = static_cast<size_t>(kRepeatedShare * static_cast<double>(sorted.size()));
  return sorted[sorted.size() - 1 - outlying] - sorted[outlying];
}

// The values of `sorted` that are much repeated, and the others.
struct Split {
  std::vector<double> repeated, ordinary;
};

Split SplitByRepetition(const std::vector<double>& sorted) {
  const double least = std::max(2.0, kRepeatedShare * static_cast<double>(sorted.size()));
  Split split;
  for (auto first = sorted.begin(); first != sorted.end();) {
    const auto end = std::upper_bound(first, sorted.end(), *first);
    if (static_cast<double>(end - first) >= least) {
      split.repeated.push_back(*first);
    } else {
      split.ordinary.insert(split.ordinary.end(), first, end);
    }
    first = end;
  }
  return split;
}

struct Magnitudes {
  // The median, once much-repeated values such as FLT_MAX are set aside. 0 if there is none.
  double typical = 0;
  // How far apart they lie, without the much-repeated ones if there are enough others.
  double spread = 0;
  // The median of those below `tiny_limit`, if they are many.
  std::optional<double> tiny;
  double tiny_limit = 0;
};

Magnitudes Survey(const Reader& read, int64_t count, double epsilon) {
  std::vector<double> all = SampleMagnitudes(read, count);
  const bool is_partial = count > kSampledRuns * kSampledRunLength;
  if (is_partial && all.size() < kLeastOrdinary) all = FindMagnitudes(read, count, {});
  if (all.empty()) return {};
  Split split = SplitByRepetition(all);
  if (is_partial && !split.repeated.empty() && split.ordinary.size() < kLeastOrdinary) {
    split.ordinary = FindMagnitudes(read, count, split.repeated);
  }
  // Outputs that take only a few values, such as 0 and FLT_MAX, are not the results of sums.
  const double without_repeats =
      split.ordinary.empty() ? std::min(split.repeated[0], 1.0) : Middle(split.ordinary);
  Magnitudes found{.typical = Middle(all),
                   .spread = Spread(split.ordinary.size() < kLeastOrdinary ? all : split.ordinary)};
  if (found.typical > kDominance * without_repeats) found.typical = without_repeats;

  const double limit = found.typical * epsilon / kBelowRounding;
  const auto below = static_cast<size_t>(std::ranges::lower_bound(all, limit) - all.begin());
  if (static_cast<double>(below) > kTinyShare * static_cast<double>(all.size())) {
    found.tiny = Middle(absl::MakeSpan(all).first(below));
    found.tiny_limit = limit;
  }
  return found;
}

double TypicalChange(const v1::Buffer& layout, const Contents& want, const Contents& initial) {
  const Reader read_change = [&](int64_t first, int64_t count) {
    std::vector<double> values = ReaderOf(layout, want)(first, count);
    std::ranges::transform(values, ReaderOf(layout, initial)(first, count), values.begin(),
                           std::minus<>());
    return values;
  };
  return Survey(read_change, ElementCount(layout), EpsilonOf(ElementOf(layout.type()))).typical;
}

}  // namespace

runtime::Tolerance ToleranceOf(const worker::BufferSetup& setup, double factor,
                               const Contents& want, const Contents& initial) {
  const v1::Buffer& layout = setup.buffer();
  const Element& element = ElementOf(layout.type());
  if (!element.is_float()) return {};
  const double scaled_rtol = factor * setup.rtol();
  runtime::Tolerance tolerance{.atol = setup.atol(),
                               .rtol = setup.states_rtol() ? setup.rtol() : scaled_rtol,
                               .few_ulps = FewUlpsOf(element)};
  tolerance.keeps_untouched = layout.partial();
  if (!setup.has_atol()) {
    const Magnitudes found =
        Survey(layout.partial() ? ReaderOfWritten(layout, want, initial) : ReaderOf(layout, want),
               ElementCount(layout), EpsilonOf(element));
    tolerance.median = found.typical;
    tolerance.spread = found.spread;
    tolerance.atol = scaled_rtol * found.typical;
    tolerance.tiny_limit = found.tiny_limit;
    // A device may flush denormal numbers to zero.
    tolerance.tiny_atol = std::min(
        tolerance.atol, std::max(scaled_rtol * found.tiny.value_or(0),
                                 element.type == v1::ELEMENT_TYPE_DOUBLE ? DBL_MIN : FLT_MIN));
  }
  if (setup.states_rtol()) return tolerance;
  tolerance.least_rtol = tolerance.few_ulps;
  if (layout.role() == v1::BUFFER_ROLE_INOUT && !layout.partial() &&
      (!setup.has_atol() || factor < 1)) {
    tolerance.by_change = true;
    tolerance.change_rtol = setup.rtol();
    tolerance.change_atol =
        setup.has_atol() ? setup.atol() : setup.rtol() * TypicalChange(layout, want, initial);
  }
  return tolerance;
}

bool IsAllNan(const v1::Buffer& layout, const Contents& contents) {
  const int64_t count = ElementCount(layout);
  for (int64_t at = 0, length = 1; at < count; at += length, length = kWholeRunLength) {
    const std::vector<double> values = ReaderOf(layout, contents)(at, std::min(length, count - at));
    if (!std::ranges::all_of(values, [](double value) { return std::isnan(value); })) return false;
  }
  return true;
}

}  // namespace hone
