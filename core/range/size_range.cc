#include "core/range/size_range.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/match.h"
#include "core/base/spelling.h"
#include "core/base/status.h"

namespace hone {
namespace {

constexpr size_t kRowsOfSpans = 224;
constexpr size_t kRowsOfAList = kMostSelectorPoints;
constexpr int64_t kLargestSize = int64_t{1} << 60;
// The weight of a row that is only there to mark how far the range reaches.
constexpr double kCornerWeight = 0.05;

// Spreadsheets change the case of headings, so that is ignored unless it tells two sizes apart.
absl::StatusOr<std::string> FindSizeName(const Workload& workload, const std::string& name) {
  if (workload.default_sizes.contains(name)) return name;
  const std::vector<std::string> names = SizeNames(workload.default_sizes);
  const auto is_alike = [&](const std::string& own) { return absl::EqualsIgnoreCase(own, name); };
  if (std::ranges::count_if(names, is_alike) == 1) return *std::ranges::find_if(names, is_alike);
  return Invalid(workload.name, " has no size \"", name, "\"", Suggestion(name, names));
}

absl::StatusOr<SizeRange> ResolveSpans(const Workload& workload, const Sizes& sizes,
                                       const v1::Range& range) {
  SizeRange resolved;
  Widen(resolved.spans, ValuesOf(sizes));
  for (const auto& [given, span] : range.spans()) {
    HONE_ASSIGN_OR_RETURN(const std::string name, FindSizeName(workload, given));
    const std::string what = absl::StrCat("the span ", name, "=", span.low(), "..", span.high());
    if (span.high() < span.low()) return Invalid(what, " is empty: its low end must come first");
    if (span.low() < 0 || span.high() > kLargestSize) return Invalid(what, " must lie in 0..2**60");
    if (span.step() < 0) return Invalid(what, " has a negative step");
    v1::Span& own =
        resolved.spans[static_cast<int>(std::distance(sizes.begin(), sizes.find(name)))];
    own = span;
    own.set_step(std::max<int64_t>(span.step(), 1));
    own.set_high(RoundInto(own, own.high()));
  }

  Rng rng(0);
  if (CountSizes(resolved.spans) <= kRowsOfSpans) {
    for (SizeValues& values : ListSizes(resolved.spans))
      resolved.rows.push_back({std::move(values)});
    std::ranges::shuffle(resolved.rows, rng);
    return resolved;
  }
  SizeValues lows, highs;
  for (const v1::Span& span : resolved.spans) {
    lows.push_back(span.low());
    highs.push_back(span.high());
  }
  std::set<SizeValues> drawn = {lows, highs};
  for (size_t k = 0; k < 10 * kRowsOfSpans && drawn.size() < kRowsOfSpans; ++k) {
    SizeValues values;
    for (const v1::Span& span : resolved.spans) values.push_back(DrawFromSpan(span, rng));
    if (drawn.insert(values).second) resolved.rows.push_back({std::move(values)});
  }
  resolved.rows.insert(resolved.rows.end(), {{lows, kCornerWeight}, {highs, kCornerWeight}});
  return resolved;
}

absl::StatusOr<SizeRange> ResolveList(const Workload& workload, const Sizes& sizes,
                                      const v1::Range& range) {
  if (range.listed_size() > kMostListedSizes) {
    return Invalid("a list may hold at most ", kMostListedSizes, " sizes; use spans for more");
  }
  SizeRange resolved{.is_listed = true};
  std::map<SizeValues, double> calls;
  for (const v1::ListedSizes& listed : range.listed()) {
    Sizes own = sizes;
    std::set<std::string> named;
    for (const auto& [given, value] : listed.sizes()) {
      HONE_ASSIGN_OR_RETURN(const std::string name, FindSizeName(workload, given));
      if (!named.insert(name).second) return Invalid("the list gives size ", name, " twice");
      if (value < 0 || value > kLargestSize) {
        return Invalid("size ", name, " is ", value, " but must lie in 0..2**60");
      }
      own[name] = value;
    }
    const double count = listed.has_calls() ? listed.calls() : 1;
    if (!(count >= 0 && count <= 1e18)) return Invalid("calls must be a number from 0 to 1e18");
    if (count > 0) calls[ValuesOf(own)] += count;
  }
  if (calls.empty()) return Invalid("the list has no sizes with any calls");

  // A long list is sampled by its weights. A row that is not sure to be drawn stands for others.
  Rng rng(0);
  std::vector<std::pair<double, WeightedSizes>> draws;
  for (const auto& [values, count] : calls) {
    Widen(resolved.spans, values);
    draws.push_back({count / (1 - std::generate_canonical<double, 53>(rng)), {values, count}});
  }
  std::ranges::stable_sort(draws, std::greater(), [](const auto& draw) { return draw.first; });
  const auto volume = [](const auto& draw) { return VolumeOf(draw.second.values); };
  double least_weight = 0;
  if (draws.size() > kRowsOfAList) {
    least_weight = draws[kRowsOfAList].first;
    const auto largest = std::ranges::max_element(draws, {}, volume);
    std::iter_swap(largest, std::min(largest, draws.begin() + kRowsOfAList - 1));
    draws.resize(kRowsOfAList);
  }
  double total = 0;
  for (auto& [key, row] : draws) total += row.weight = std::max(row.weight, least_weight);
  for (auto& [key, row] : draws) {
    resolved.rows.push_back({row.values, row.weight * static_cast<double>(draws.size()) / total});
  }
  return resolved;
}

}  // namespace

absl::StatusOr<SizeRange> ResolveRange(const Workload& workload, const Sizes& fixed,
                                       const v1::Range& range) {
  if (range.has_keep() && (range.keep() < 1 || range.keep() > kMostMembers)) {
    return Invalid("a portfolio keeps from 1 to ", kMostMembers, " members");
  }
  if (range.spans().empty() == range.listed().empty()) {
    return Invalid("a range needs either spans or a list of sizes");
  }
  if (workload.default_sizes.empty()) return Invalid(workload.name, " has no sizes");
  Sizes sizes = workload.default_sizes;
  for (const auto& [given, value] : fixed) {
    HONE_ASSIGN_OR_RETURN(const std::string name, FindSizeName(workload, given));
    if (value < 0) return Invalid("size ", name, " is ", value, " but must not be negative");
    sizes[name] = value;
  }
  return (range.listed().empty() ? ResolveSpans : ResolveList)(workload, sizes, range);
}

int64_t DrawFromSpan(const v1::Span& span, Rng& rng, double reach) {
  const double low = static_cast<double>(span.low()) + 1;
  const double high = low * std::pow((static_cast<double>(span.high()) + 2) / low, reach);
  const auto place = std::generate_canonical<double, 53>(rng);
  const double drawn =
      rng() % 3 == 0 ? low + place * (high - low) : low * std::pow(high / low, place);
  const auto value = static_cast<int64_t>(std::min(drawn - 1, static_cast<double>(kLargestSize)));
  const int64_t alignment = rng() % 2 == 0 ? 1 : int64_t{2} << rng() % 7;
  const int64_t aligned = value / alignment * alignment;
  return RoundInto(span, aligned >= span.low() && aligned > 0 ? aligned : value);
}

double VolumeOf(const SizeValues& values) {
  double volume = 1;
  for (const int64_t value : values) volume *= static_cast<double>(value) + 1;
  return volume;
}

}  // namespace hone
