#include "core/workload/planning/size_patterns.h"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/numeric/int128.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace hone {
namespace {

constexpr int64_t kLargestTile = int64_t{1} << 40;
// A tile is often a work-group's extent times each work-item's share, or times a vector's width.
constexpr int64_t kLargestShare = 32;
constexpr int64_t kLargestWidth = 8;
constexpr int64_t kCommonWidth = 4;
constexpr int64_t kLargestRatio = 8;
constexpr int64_t kLargestHalo = 64;

void AddNumbers(absl::string_view text, std::set<int64_t>& numbers) {
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::StartsWith(line, "#line")) continue;
    const std::string code(line.substr(0, line.find("//")));
    for (size_t k = 0; k < code.size(); ++k) {
      const char before = k == 0 ? ' ' : code[k - 1];
      if (!absl::ascii_isdigit(code[k]) || absl::ascii_isalnum(before) || before == '_' ||
          before == '.') {
        continue;
      }
      char* end = nullptr;
      const int64_t number = std::strtoll(&code[k], &end, 0);
      if (*end == '.' || number < 2 || number > kLargestTile) continue;
      numbers.insert(number);
      // A mask, a last index or a shift's distance also implies an extent.
      if (number > kLargestShare) numbers.insert(number + 1);
      const absl::string_view left = absl::StripTrailingAsciiWhitespace({code.data(), k});
      const bool shifts = absl::EndsWith(left, "<<") || absl::EndsWith(left, ">>");
      if (shifts && number < kLargestShare) numbers.insert(int64_t{1} << number);
    }
  }
}

std::set<int64_t> NumbersOf(const Workload& workload, const Strategy& strategy) {
  std::set<int64_t> numbers = {kCommonWidth};
  AddNumbers(strategy.source, numbers);
  AddNumbers(strategy.options, numbers);
  const auto add = [&](const Formula& formula) { AddNumbers(formula.expression.text(), numbers); };
  for (const std::vector<BufferSpec>* buffers :
       {&workload.buffers, &strategy.scratch, &strategy.prepared}) {
    for (const BufferSpec& buffer : *buffers) {
      std::ranges::for_each(buffer.shape, add);
      std::ranges::for_each(buffer.fills, add);
    }
  }
  for (const LaunchSpec& launch : strategy.launches) {
    std::ranges::for_each(launch.global, add);
    for (const ArgumentSpec& argument : launch.arguments) {
      if (argument.kind == ArgumentSpec::Kind::kScalar) add(argument.value);
    }
  }
  return numbers;
}

struct SizeChange {
  int64_t before;
  int64_t after;
};

bool KeepsPair(const SizeChange& a, const SizeChange& b) {
  if (a.before >= b.before && a.after < b.after) return false;
  if (b.before < 1 || a.before < b.before) return true;
  if (b.before < 63 && a.before == int64_t{1} << b.before && a.after != int64_t{1} << b.after) {
    return false;
  }
  if (a.before % b.before == 0) {
    const int64_t ratio = a.before / b.before;
    return ratio <= kLargestRatio ? a.after == ratio * b.after : a.after % b.after == 0;
  }
  return a.before - b.before > kLargestHalo || a.after - b.after == a.before - b.before;
}

bool KeepsProduct(const SizeChange& product, const SizeChange& a, const SizeChange& b) {
  return absl::int128(a.before) * b.before != product.before ||
         absl::int128(a.after) * b.after == product.after;
}

}  // namespace

Tiles FindTiles(const Workload& workload, const Strategy& strategy, const expr::List& values,
                const v1::Plan& plan) {
  Tiles tiles;
  const std::set<int64_t> numbers = NumbersOf(workload, strategy);
  std::set<int64_t> factors(numbers.begin(), numbers.upper_bound(kLargestWidth));
  for (const expr::Value& value : values) {
    if (!value.is_int() || value.as_int() < 2 || value.as_int() > kLargestTile) continue;
    tiles.stated.insert(value.as_int());
    if (value.as_int() <= kLargestShare) factors.insert(value.as_int());
  }
  for (const v1::Launch& launch : plan.launches()) {
    for (const int64_t extent : launch.local_size()) {
      if (extent <= kLargestTile) tiles.stated.insert(extent);
    }
  }
  tiles.possible = numbers;
  for (const int64_t tile : tiles.stated) {
    tiles.possible.insert(tile);
    for (const int64_t factor : factors) {
      if (factor != tile) tiles.possible.insert(tile * factor);
    }
  }
  return tiles;
}

bool KeepsDivisors(const std::set<int64_t>& tiles, const Sizes& before, const Sizes& after) {
  return std::ranges::all_of(before, [&](const auto& size) {
    return std::ranges::all_of(tiles, [&](int64_t tile) {
      return size.second % tile != 0 || after.at(size.first) % tile == 0;
    });
  });
}

bool KeepsRelations(const Sizes& before, const Sizes& after) {
  std::vector<SizeChange> sizes;
  for (const auto& [name, size] : before) sizes.push_back({size, after.at(name)});
  for (const SizeChange& a : sizes) {
    for (const SizeChange& b : sizes) {
      if (&a == &b) continue;
      if (!KeepsPair(a, b)) return false;
      for (const SizeChange* c = sizes.data(); c < &b; ++c) {
        if (c != &a && !KeepsProduct(a, b, *c)) return false;
      }
    }
  }
  return true;
}

}  // namespace hone
