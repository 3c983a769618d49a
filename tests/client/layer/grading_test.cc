#include "client/layer/grading.h"

#include <gtest/gtest.h>

#include <numeric>

namespace hone::layer {
namespace {

using Floats = std::vector<float>;

Floats Same(float value) { return Floats(1024, value); }

Floats Ramp() {
  Floats values(1024);
  std::iota(values.begin(), values.end(), 1.0F);
  return values;
}

std::span<const char> BytesOf(const Floats& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)};
}

// Of a launch with one input and one output.
CaptureGrade GradeLaunch(const Floats& input, BufferUse use, const Floats& before,
                         const Floats& after) {
  std::vector surveys = {BufferSurvey(BufferUse::kRead), BufferSurvey(use)};
  surveys[0].AddBefore(BytesOf(input));
  surveys[1].AddBefore(BytesOf(before));
  if (use != BufferUse::kUnseen) surveys[1].AddAfter(BytesOf(before), BytesOf(after));
  return GradeOf(surveys);
}

TEST(CaptureGrade, IsUncheckableWhereDoingNothingOrWritingZerosIsRight) {
  EXPECT_FALSE(GradeLaunch(Ramp(), BufferUse::kUpdated, Ramp(), Ramp()).is_checkable);
  EXPECT_FALSE(GradeLaunch(Ramp(), BufferUse::kUpdated, Ramp(), Same(0)).is_checkable);
  EXPECT_FALSE(GradeLaunch(Ramp(), BufferUse::kOverwritten, Same(7), Same(-0.0F)).is_checkable);
  Floats half_cleared = Ramp();
  std::fill_n(half_cleared.begin(), 512, 0);
  EXPECT_FALSE(GradeLaunch(Same(0), BufferUse::kOverwritten, Ramp(), half_cleared).is_checkable);
  EXPECT_FALSE(GradeLaunch(Same(0), BufferUse::kUnseen, Same(0), {}).is_checkable);
}

TEST(CaptureGrade, IsCheckableWhereAnOutputGetsValues) {
  EXPECT_TRUE(GradeLaunch(Same(0), BufferUse::kUpdated, Same(0), Same(1)).is_checkable);
  EXPECT_TRUE(GradeLaunch(Ramp(), BufferUse::kOverwritten, Ramp(), Ramp()).is_checkable);
  EXPECT_TRUE(GradeLaunch(Ramp(), BufferUse::kUnseen, Same(0), {}).is_checkable);
}

TEST(CaptureGrade, PrefersVariedDataToConstantOrSparse) {
  Floats sparse = Same(0);
  sparse[100] = 1;
  const CaptureGrade varied = GradeLaunch(Ramp(), BufferUse::kOverwritten, Same(0), Ramp());
  EXPECT_EQ(varied.variety, CaptureGrade::kMostVariety);
  EXPECT_LT(GradeLaunch(Same(3), BufferUse::kOverwritten, Same(0), Ramp()), varied);
  EXPECT_LT(GradeLaunch(sparse, BufferUse::kOverwritten, Same(0), sparse), varied);
}

TEST(GapAfterCapture, ReachesFarForSmallBuffersAndCopiesLargeOnesFourTimes) {
  int64_t reach = 0;
  uint32_t count = 1;
  for (; GapAfterCapture(count, 1 << 20) > 0; ++count) reach += GapAfterCapture(count, 1 << 20);
  EXPECT_EQ(count, 48);
  EXPECT_GT(reach, 50'000);
  EXPECT_EQ(GapAfterCapture(1, 1 << 30), 1);
  EXPECT_GT(GapAfterCapture(3, 1 << 30), 1);
  EXPECT_EQ(GapAfterCapture(4, 1 << 30), 0);
}

}  // namespace
}  // namespace hone::layer
