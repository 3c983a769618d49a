#include "client/layer/grading.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace hone::layer {
namespace {

using DataWord = uint32_t;

// Each word is compared with the one this far back, so a repeated double or vector is not variety.
constexpr size_t kPeriodWords = 4;

size_t WordCount(std::span<const char> bytes) {
  return (bytes.size() + sizeof(DataWord) - 1) / sizeof(DataWord);
}

// A float's negative zero counts as 0.
DataWord WordAt(std::span<const char> bytes, size_t index) {
  const size_t start = index * sizeof(DataWord);
  DataWord word = 0;
  if (start + sizeof word <= bytes.size()) {
    std::memcpy(&word, &bytes[start], sizeof word);
  } else {
    std::memcpy(&word, &bytes[start], bytes.size() - start);
  }
  return word == 0x80000000 ? 0 : word;
}

uint64_t CountVaried(std::span<const char> bytes) {
  uint64_t count = 0;
  for (size_t k = 0; k < WordCount(bytes); ++k) {
    count += WordAt(bytes, k) != (k < kPeriodWords ? 0 : WordAt(bytes, k - kPeriodWords)) ? 1 : 0;
  }
  return count;
}

}  // namespace

void BufferSurvey::AddBefore(std::span<const char> before) {
  word_count_ += WordCount(before);
  if (use_ != BufferUse::kOverwritten) varied_before_ += CountVaried(before);
}

void BufferSurvey::AddAfter(std::span<const char> before, std::span<const char> after) {
  varied_after_ += CountVaried(after);
  for (size_t k = 0; k < WordCount(after) && !changed_to_value_; ++k) {
    if (WordAt(after, k) == WordAt(before, k)) continue;
    changed_ = true;
    changed_to_value_ = WordAt(after, k) != 0;
  }
}

bool BufferSurvey::shows_work() const {
  // A repeated launch writes the values that the buffer already holds, so no change is seen.
  const bool rewritten = use_ == BufferUse::kOverwritten && !changed_ && varied_after_ > 0;
  return changed_to_value_ || rewritten || use_ == BufferUse::kUnseen;
}

double BufferSurvey::variety() const {
  const auto varied = static_cast<double>(std::max(varied_before_, varied_after_));
  return std::min(1.0, 4 * varied / static_cast<double>(std::max<uint64_t>(word_count_, 1)));
}

CaptureGrade GradeOf(const std::vector<BufferSurvey>& buffers) {
  double variety = 0;
  for (const BufferSurvey& buffer : buffers) variety += buffer.variety();
  variety /= static_cast<double>(std::max<size_t>(buffers.size(), 1));
  // An output that was not read back counts only if the launch's data is varied.
  const auto counts = [&](const BufferSurvey& buffer) {
    return buffer.shows_work() && (buffer.use() != BufferUse::kUnseen || variety > 0);
  };
  return {std::ranges::any_of(buffers, counts),
          static_cast<uint8_t>(variety * CaptureGrade::kMostVariety)};
}

int64_t GapAfterCapture(uint32_t number, uint64_t size_bytes) {
  constexpr uint64_t kBudgetBytes = 256 << 20;
  constexpr uint64_t kLeastCaptures = 4;
  constexpr uint64_t kMostCaptures = 48;
  // The gaps grow geometrically towards kWidestGap, by a factor of at most kFastestGrowth.
  constexpr double kWidestGap = 20000;
  constexpr double kFastestGrowth = 8;
  const uint64_t most =
      std::clamp(kBudgetBytes / std::max<uint64_t>(size_bytes, 1), kLeastCaptures, kMostCaptures);
  if (number >= most) return 0;
  const double growth =
      std::min(kFastestGrowth, std::pow(kWidestGap, 1 / static_cast<double>(most)));
  return static_cast<int64_t>(std::pow(growth, number - 1));
}

}  // namespace hone::layer
