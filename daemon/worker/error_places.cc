#include "daemon/worker/error_places.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/workload/data/element.h"

namespace hone {
namespace {

constexpr int64_t kLocatedAtOnce = 1 << 20;
constexpr size_t kMostRunsShown = 6;

// Some of a buffer's elements, as bytes and as numbers.
struct HostPiece {
  HostPiece(const Element& element, const Contents& contents, int64_t first, int64_t count)
      : bytes(count * element.size_bytes), numbers(count) {
    contents(first * element.size_bytes, bytes.size(), bytes.data());
    element.Decode(bytes.data(), absl::MakeSpan(numbers));
  }

  std::vector<std::byte> bytes;
  std::vector<double> numbers;
};

bool IsWithin(const runtime::Tolerance& terms, double got, double want, double initial) {
  if (terms.keeps_untouched && (initial == want || (std::isnan(initial) && std::isnan(want))))
    return false;
  if (got == want || (std::isnan(got) && std::isnan(want))) return true;
  const double size = std::abs(want);
  double allowed = (size < terms.tiny_limit ? terms.tiny_atol : terms.atol) + terms.rtol * size;
  if (terms.by_change && !terms.keeps_untouched) {
    allowed = std::fmin(allowed, terms.change_atol + terms.change_rtol * std::abs(want - initial));
  }
  return std::isfinite(want) && std::abs(got - want) <= std::max(allowed, terms.least_rtol * size);
}

}  // namespace

std::string IndicesText(const std::vector<bool>& is_marked) {
  using Run = std::pair<size_t, size_t>;  // Its first and its last index.
  std::vector<Run> shown;
  Run last;
  size_t count = 0;
  bool is_periodic = true;
  for (size_t k = 0; k < is_marked.size(); ++k) {
    if (!is_marked[k]) continue;
    const size_t first = k;
    while (k + 1 < is_marked.size() && is_marked[k + 1]) ++k;
    if (count >= 2) is_periodic &= first - last.first == shown[1].first - shown[0].first;
    if (count >= 1 && k + 1 < is_marked.size())
      is_periodic &= k - first == last.second - last.first;
    last = {first, k};
    if (++count <= kMostRunsShown) shown.push_back(last);
  }
  const auto append = [](std::string* text, const Run& run) {
    absl::StrAppend(text, run.first, run.second > run.first ? absl::StrCat("..", run.second) : "");
  };
  if (count == 1 && last == Run(0, is_marked.size() - 1)) return last.second == 0 ? "0" : "all";
  if (count <= kMostRunsShown) return absl::StrJoin(shown, ", ", append);
  std::string text =
      absl::StrJoin(shown.begin(), is_periodic ? shown.begin() + 1 : shown.end(), ", ", append);
  absl::StrAppend(
      &text, is_periodic ? absl::StrCat(" and every ", shown[1].first - shown[0].first, " on, to ")
                         : " and others, to ");
  append(&text, last);
  return text;
}

v1::OutputErrors LocateErrors(const v1::Buffer& layout, const runtime::Tolerance& tolerance,
                              const Contents& got, const Contents& want, const Contents& initial) {
  const Element& element = ElementOf(layout.type());
  v1::OutputErrors errors;
  errors.set_buffer(layout.name());
  errors.set_element_count(layout.size_bytes() / element.size_bytes);
  errors.set_atol(tolerance.atol);
  errors.set_rtol(tolerance.rtol);
  std::vector<std::vector<bool>> is_wrong;
  for (const int64_t extent : layout.shape()) is_wrong.emplace_back(extent);
  const bool reads_initial = tolerance.by_change || tolerance.keeps_untouched;
  for (int64_t first = 0; first < errors.element_count(); first += kLocatedAtOnce) {
    const int64_t count = std::min(kLocatedAtOnce, errors.element_count() - first);
    const HostPiece has(element, got, first, count);
    const HostPiece right(element, want, first, count);
    const HostPiece before(element, reads_initial ? initial : want, first, count);
    for (int64_t k = 0; k < count; ++k) {
      const int64_t at = k * element.size_bytes;
      if (std::memcmp(&has.bytes[at], &right.bytes[at], element.size_bytes) == 0 ||
          (element.is_float() &&
           IsWithin(tolerance, has.numbers[k], right.numbers[k], before.numbers[k]))) {
        continue;
      }
      errors.set_wrong_count(errors.wrong_count() + 1);
      int64_t rest = first + k;
      for (int axis = layout.shape_size() - 1; axis >= 0; rest /= layout.shape(axis--)) {
        is_wrong[axis][rest % layout.shape(axis)] = true;
      }
    }
  }
  if (errors.wrong_count() == 0) return errors;
  for (const std::vector<bool>& marks : is_wrong) errors.add_wrong_indices(IndicesText(marks));
  return errors;
}

}  // namespace hone
