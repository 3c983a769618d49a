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

// The rows as numbers, in sorted order. Integers come first in a row, since they match exactly.
class SortedRows {
 public:
  SortedRows(std::vector<RowPiece> pieces, Version version, size_t row_count) : order(row_count) {
    std::ranges::stable_partition(pieces,
                                  [](const RowPiece& piece) { return !piece.element->is_float(); });
    for (const RowPiece& piece : pieces) width_ += piece.row_bytes / piece.element->size_bytes;
    numbers_.resize(row_count * width_);
    for (size_t row = 0, at = 0; row < row_count; ++row) {
      for (const RowPiece& piece : pieces) {
        const size_t count = piece.row_bytes / piece.element->size_bytes;
        const std::byte* start = &(*(piece.*version))[row * piece.row_bytes];
        piece.element->Decode(start, {&numbers_[at], count});
        at += count;
      }
    }
    std::ranges::replace_if(numbers_, [](double number) { return std::isnan(number); }, HUGE_VAL);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](size_t a, size_t b) {
      return std::ranges::lexicographical_compare(Row(a), Row(b));
    });
  }

  std::span<const double> Row(size_t row) const { return {&numbers_[row * width_], width_}; }

  std::vector<size_t> order;

 private:
  size_t width_ = 0;
  std::vector<double> numbers_;
};

// The largest relative difference between two rows' numbers.
double RowDistance(std::span<const double> a, std::span<const double> b) {
  double distance = 0;
  for (size_t k = 0; k < a.size(); ++k) {
    if (a[k] != b[k])
      distance = std::fmax(distance,
                           std::fmin(1, std::abs(a[k] - b[k]) / (std::abs(a[k]) + std::abs(b[k]))));
  }
  return distance;
}

void Reorder(const std::vector<RowPiece>& pieces, Version version,
             const std::vector<size_t>& order) {
  for (const RowPiece& piece : pieces) {
    const std::vector<std::byte> before = *(piece.*version);
    for (size_t row = 0; row < order.size(); ++row) {
      std::memcpy(&(*(piece.*version))[row * piece.row_bytes],
                  &before[order[row] * piece.row_bytes], piece.row_bytes);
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
  SortedRows got(pieces, &RowPiece::got, row_count);
  const SortedRows want(pieces, &RowPiece::want, row_count);
  // With one number in a row, sorted order is the best pairing.
  for (size_t k = 0; k < row_count && got.Row(0).size() > 1; ++k) {
    const auto distance = [&](size_t row) {
      return RowDistance(got.Row(row), want.Row(want.order[k]));
    };
    if (distance(got.order[k]) == 0) continue;
    const std::span near = std::span(got.order).subspan(k, std::min(kPairingReach, row_count - k));
    const auto nearest = std::ranges::min_element(near, {}, distance);
    std::rotate(near.begin(), nearest, nearest + 1);
  }
  Reorder(pieces, &RowPiece::got, got.order);
  Reorder(pieces, &RowPiece::want, want.order);
}

}  // namespace hone
