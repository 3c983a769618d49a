#include "daemon/worker/row_order.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <span>
#include <string_view>

#include "absl/hash/hash.h"

namespace hone {
namespace {

using Version = std::vector<std::byte>* RowPiece::*;

// Rounding can move a row this many places from its partner in sorted order.
constexpr size_t kPairingReach = 32;

// The same for every order of the rows.
size_t HashOfRows(const std::vector<RowPiece>& pieces, Version version, size_t row_count) {
  size_t sum = 0;
  for (size_t row = 0; row < row_count; ++row) {
    size_t hash = 0;
    for (const RowPiece& piece : pieces) {
      const auto* start =
          reinterpret_cast<const char*>(&(*(piece.*version))[row * piece.row_bytes]);
      hash = absl::HashOf(hash, std::string_view(start, piece.row_bytes));
    }
    sum += hash;
  }
  return sum;
}

// One number of every row: first in the rows of `got`, and then in those of `want`.
struct RowNumbers {
  std::vector<double> values;
  // The same for values that rounding alone may have set apart, and ordered as those are.
  std::vector<uint32_t> groups;
  size_t distinct_count = 0;
};

RowNumbers ReadNumbers(const RowPiece& piece, size_t offset_bytes, size_t row_count) {
  RowNumbers numbers{std::vector<double>(2 * row_count), std::vector<uint32_t>(2 * row_count)};
  std::vector<double>& values = numbers.values;
  for (size_t k = 0; k < values.size(); ++k) {
    const std::vector<std::byte>& bytes = k < row_count ? *piece.got : *piece.want;
    piece.element->Decode(&bytes[k % row_count * piece.row_bytes + offset_bytes], {&values[k], 1});
    if (std::isnan(values[k])) values[k] = HUGE_VAL;
  }
  std::vector<std::pair<double, size_t>> sorted;
  sorted.reserve(values.size());
  for (size_t k = 0; k < values.size(); ++k) sorted.emplace_back(values[k], k);
  std::ranges::sort(sorted);
  const double typical =
      std::max(std::abs(sorted[row_count / 2].first), std::abs(sorted[3 * row_count / 2].first));
  for (size_t k = 1; k < sorted.size(); ++k) {
    const double gap = sorted[k].first - sorted[k - 1].first;
    const bool is_apart =
        gap > piece.element->default_rtol * (std::abs(sorted[k - 1].first) + typical);
    numbers.groups[sorted[k].second] = numbers.groups[sorted[k - 1].second] + (is_apart ? 1 : 0);
    numbers.distinct_count += gap > 0 ? 1 : 0;
  }
  return numbers;
}

// Returns the `row_count` rows from `first` on, by their groups and then by their values.
std::vector<size_t> SortRows(const std::vector<RowNumbers>& columns, size_t first,
                             size_t row_count) {
  std::vector<size_t> order(row_count);
  std::iota(order.begin(), order.end(), first);
  std::ranges::sort(order, [&](size_t a, size_t b) {
    for (const RowNumbers& each : columns) {
      if (each.groups[a] != each.groups[b]) return each.groups[a] < each.groups[b];
    }
    for (const RowNumbers& each : columns) {
      if (each.values[a] != each.values[b]) return each.values[a] < each.values[b];
    }
    return false;
  });
  return order;
}

// The largest relative difference between two rows' numbers.
double RowDistance(const std::vector<RowNumbers>& columns, size_t first, size_t second) {
  double distance = 0;
  for (const RowNumbers& each : columns) {
    const double a = each.values[first];
    const double b = each.values[second];
    if (a != b)
      distance = std::fmax(distance, std::fmin(1, std::abs(a - b) / (std::abs(a) + std::abs(b))));
  }
  return distance;
}

void Reorder(const std::vector<RowPiece>& pieces, Version version,
             const std::vector<size_t>& order) {
  for (const RowPiece& piece : pieces) {
    const std::vector<std::byte> before = *(piece.*version);
    for (size_t row = 0; row < order.size(); ++row) {
      std::memcpy(&(*(piece.*version))[row * piece.row_bytes],
                  &before[order[row] % order.size() * piece.row_bytes], piece.row_bytes);
    }
  }
}

}  // namespace

void PairRows(const std::vector<RowPiece>& pieces, size_t row_count) {
  // Sorting is slow, and most such outputs are exact copies of inputs.
  if (HashOfRows(pieces, &RowPiece::got, row_count) ==
      HashOfRows(pieces, &RowPiece::want, row_count)) {
    for (const RowPiece& piece : pieces) {
      std::copy_n(piece.want->begin(), row_count * piece.row_bytes, piece.got->begin());
    }
    return;
  }
  std::vector<RowNumbers> columns;
  for (const RowPiece& piece : pieces) {
    for (size_t offset = 0; offset < piece.row_bytes; offset += piece.element->size_bytes) {
      columns.push_back(ReadNumbers(piece, offset, row_count));
    }
  }
  // Rounding moves a row the least in the order of the numbers that have the fewest ties.
  std::ranges::stable_sort(columns, std::greater(), &RowNumbers::distinct_count);
  std::vector<size_t> got = SortRows(columns, 0, row_count);
  const std::vector<size_t> want = SortRows(columns, row_count, row_count);
  // With one number in a row, sorted order is the best pairing.
  for (size_t k = 0; k < row_count && columns.size() > 1; ++k) {
    const auto distance = [&](size_t row) { return RowDistance(columns, row, want[k]); };
    if (distance(got[k]) == 0) continue;
    const std::span near = std::span(got).subspan(k, std::min(kPairingReach, row_count - k));
    const auto nearest = std::ranges::min_element(near, {}, distance);
    std::rotate(near.begin(), nearest, nearest + 1);
  }
  Reorder(pieces, &RowPiece::got, got);
  Reorder(pieces, &RowPiece::want, want);
}

}  // namespace hone
