#include "client/layer/teeth.h"

#include <gtest/gtest.h>

#include <numeric>

namespace hone::layer {
namespace {

using Use = BufferSurvey::Use;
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
Grade GradeLaunch(const Floats& input, Use use, const Floats& before, const Floats& after) {
  std::vector surveys = {BufferSurvey(Use::kRead), BufferSurvey(use)};
  surveys[0].AddBefore(BytesOf(input));
  surveys[1].AddBefore(BytesOf(before));
  if (use != Use::kUnseen) surveys[1].AddAfter(BytesOf(before), BytesOf(after));
  return GradeOf(surveys);
}

TEST(Grade, HasNoTeethWhereDoingNothingOrWritingZerosIsRight) {
  EXPECT_FALSE(GradeLaunch(Ramp(), Use::kUpdated, Ramp(), Ramp()).has_teeth);
  EXPECT_FALSE(GradeLaunch(Ramp(), Use::kUpdated, Ramp(), Same(0)).has_teeth);
  EXPECT_FALSE(GradeLaunch(Ramp(), Use::kOverwritten, Same(7), Same(-0.0F)).has_teeth);
  Floats half_cleared = Ramp();
  std::fill_n(half_cleared.begin(), 512, 0);
  EXPECT_FALSE(GradeLaunch(Same(0), Use::kOverwritten, Ramp(), half_cleared).has_teeth);
  EXPECT_FALSE(GradeLaunch(Same(0), Use::kUnseen, Same(0), {}).has_teeth);
}

TEST(Grade, HasTeethWhereAnOutputGetsValues) {
  EXPECT_TRUE(GradeLaunch(Same(0), Use::kUpdated, Same(0), Same(1)).has_teeth);
  EXPECT_TRUE(GradeLaunch(Ramp(), Use::kOverwritten, Ramp(), Ramp()).has_teeth);
  EXPECT_TRUE(GradeLaunch(Ramp(), Use::kUnseen, Same(0), {}).has_teeth);
}

TEST(Grade, PrefersVariedDataToConstantOrSparse) {
  Floats sparse = Same(0);
  sparse[100] = 1;
  const Grade varied = GradeLaunch(Ramp(), Use::kOverwritten, Same(0), Ramp());
  EXPECT_EQ(varied.variety, Grade::kMostVariety);
  EXPECT_LT(GradeLaunch(Same(3), Use::kOverwritten, Same(0), Ramp()), varied);
  EXPECT_LT(GradeLaunch(sparse, Use::kOverwritten, Same(0), sparse), varied);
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
