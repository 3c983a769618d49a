#include "core/base/spelling.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"

namespace hone {
namespace {

constexpr size_t kLongestCompared = 64;
constexpr size_t kMostListed = 16;

size_t EditDistance(const std::string& a, const std::string& b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replace = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

std::string LowerCasePrefix(const std::string& word) {
  return absl::AsciiStrToLower(word.substr(0, kLongestCompared));
}

}  // namespace

std::string Suggestion(const std::string& word, const std::vector<std::string>& known) {
  if (known.empty()) return "";
  const auto distance = [&](const std::string& name) {
    return EditDistance(LowerCasePrefix(word), LowerCasePrefix(name));
  };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) <= (std::max(word.size(), nearest.size()) + 1) / 2) {
    return absl::StrCat("; did you mean \"", nearest, "\"?");
  }
  return absl::StrCat("; expected one of ",
                      absl::StrJoin(absl::MakeSpan(known).subspan(0, kMostListed), ", "),
                      known.size() > kMostListed ? ", ..." : "");
}

}  // namespace hone
