// Checks whose right outputs come from a caller, with a real worker and device.

#include "daemon/pool/check_data.h"

#include <cstring>

#include "core/base/environment.h"
#include "core/base/status.h"
#include "daemon/pool/worker_device.h"
#include "tests/support/results.h"
#include "tests/support/studies.h"

namespace hone {
namespace {

constexpr int64_t kCount = 64 * 2500;  // More floats than one reply holds.

// Says that y is `factor` times x.
class ScalingCaller : public CheckData {
 public:
  explicit ScalingCaller(float factor) : factor_(factor) {}

  absl::Status LoadFixed(WorkerBuffers& /*buffers*/) override { return absl::OkStatus(); }
  bool computes_answers() const override { return true; }

  absl::Status LoadAnswers(WorkerBuffers& buffers) override {
    HONE_ASSIGN_OR_RETURN(std::string bytes, buffers.Get(0, /*output=*/false, 4 * kCount));
    std::vector<float> values(kCount);
    std::memcpy(values.data(), bytes.data(), bytes.size());
    for (float& value : values) value *= factor_;
    std::memcpy(bytes.data(), values.data(), bytes.size());
    return buffers.SetAnswer(1, bytes);
  }

 private:
  const float factor_;
};

TEST(CheckData, ACallersAnswersTakeThePlaceOfTheReferenceForEachDraw) {
  const WorkerSettings settings{.program = HONE_WORKER,
                                .environment = ToEnvironment(OwnVariables())};
  const v1::Device device = Must(DiscoverDevices(settings, {})).devices().at(0);
  // The reference has no kernel, so it would fail if it were run.
  const Bundle doubling = Edited({{"// fast",
                                   "kernel void fast(global float* x, global float* y, int n) {"
                                   "  y[get_global_id(0)] = SCALE * x[get_global_id(0)]; }"}});
  const std::shared_ptr<const Study> study = Must(MakeStudy(doubling, {{"n", kCount}}, device));
  DeviceWorkers workers(settings, device, 1);
  for (const float factor : {2.0F, 3.0F}) {
    WorkerDevice checker(workers, *study, absl::Minutes(1), {},
                         std::make_unique<ScalingCaller>(factor));
    for (const uint64_t seed : {1, 2}) {
      ASSERT_TRUE(Must(checker.LoadInputs(seed, std::nullopt)).ok());
      EXPECT_EQ(Must(checker.Check(study->default_candidate(), absl::Minutes(1),
                                   StartingMemory::kPoisoned))
                    .status,
                factor == 2 ? v1::TRIAL_STATUS_OK : v1::TRIAL_STATUS_WRONG_RESULT);
    }
  }
}

}  // namespace
}  // namespace hone
