#ifndef HONE_TESTS_DAEMON_COUNTER_KERNEL_UNDER_TEST_H_
#define HONE_TESTS_DAEMON_COUNTER_KERNEL_UNDER_TEST_H_

#include <string>

#include "core/workload/describe.h"
#include "daemon/pool/race_checker.h"
#include "tests/support/studies.h"

namespace hone {

// A workload with one kernel that the test writes, to be run in the real hone-counter.
struct KernelUnderTest {
  // `body` starts on line 3 of fast.cl, and may use x, y, n, i and lid. Work-groups have 256 items.
  explicit KernelUnderTest(const std::string& body, int64_t n = 1024, Edits edits = {},
                           const v1::Device& device = TestDevice())
      : study(StudyOf(body, n, std::move(edits), device)) {}
  explicit KernelUnderTest(std::shared_ptr<const Study> study) : study(std::move(study)) {}

  Simulator simulator() const { return {settings, *study, data, /*seed=*/1, {}}; }
  absl::StatusOr<v1::ExecutionStats> Count(absl::Duration budget = kCountBudget) const {
    return simulator().Count(Must(AtStudySizes(*study, study->default_candidate())), budget);
  }
  RaceOutcome Check(absl::Duration budget = kRaceCheckBudget) const {
    return Must(RaceChecker(simulator(), study->default_candidate(), budget).Run());
  }

  WorkerSettings settings{.counter_program = HONE_COUNTER};
  std::shared_ptr<const Study> study;
  mutable ManifestData data{*study};

 private:
  static std::shared_ptr<const Study> StudyOf(const std::string& body, int64_t n, Edits edits,
                                              const v1::Device& device) {
    // Has no effect if an edit changed `local`.
    edits.emplace_back("local = [64]", "local = [256]");
    Bundle bundle = Edited(edits);
    bundle.files["fast.cl"] =
        "__kernel void fast(__global const float* x, __global float* y, int n) {\n"
        "const int i = get_global_id(0), lid = get_local_id(0);\n" +
        body + "\n}\n";
    return Must(MakeStudy(std::move(bundle), {{"n", n}}, device));
  }
};

// A test device with sub-groups of this size.
inline v1::Device WithWaves(int size) {
  v1::Device device = TestDevice();
  device.set_wave_size(size);
  device.add_extensions("cl_khr_subgroups");
  return device;
}

// "DATA_RACE fast.cl:3: ...", "passed", or the reason why the check did not run.
inline std::string Finding(const RaceOutcome& outcome) {
  if (outcome.status != v1::TRIAL_STATUS_OK) {
    return StatusText(outcome.status) + " " + outcome.detail;
  }
  if (outcome.check.result() == v1::RACE_CHECK_RESULT_PASSED) return "passed";
  return "did not run: " + outcome.check.reason();
}

inline std::string Finding(const std::string& body, int64_t n = 1024) {
  return Finding(KernelUnderTest(body, n, {}, WithWaves(32)).Check());
}

// Edits that make `fast` write to the scratch `s` in place of y, and add a launch of `second`.
inline const Edits kTwoLaunches = {
    {"args = [\"x\", \"y\", \"int(n)\"]",
     "args = ['x', 's', 'int(n)']\n"
     "[[strategies.launches]]\nkernel = 'second'\nglobal = ['n']\nlocal = [256]\n"
     "args = ['s', 'y', 'local(1024)', 'int(n)']\n"
     "[strategies.scratch.s]\ntype = 'float'\nshape = ['n']"}};

// Returns the kernel `second`, to append to the body of `fast`. It may use s, y, shared, n, i and
// lid.
inline std::string Second(const std::string& body) {
  return "} __kernel void second(__global float* s, __global float* y, __local float* shared, int "
         "n)"
         "{ const int i = get_global_id(0), lid = get_local_id(0);\n" +
         body;
}

inline constexpr const char* kTreeSum = R"cl(__local float sums[256];
  sums[lid] = x[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int half_ = get_local_size(0) / 2; half_ > 0; half_ /= 2) {
    if (lid < half_) sums[lid] += sums[lid + half_];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (lid == 0) y[get_group_id(0)] = sums[0];)cl";

// A product of two n by n matrices in tiles of 16 by 16, with the edits that launch it.
inline constexpr const char* kTiledProduct = R"cl(__local float a[16][16], b[16][16];
  const int row = get_global_id(1), r = get_local_id(1);
  float sum = 0;
  for (int t = 0; t < n; t += 16) {
    a[r][lid] = x[row * n + t + lid];
    b[r][lid] = x[(t + r) * n + i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; ++k) sum += a[r][k] * b[k][lid];
    barrier(CLK_LOCAL_MEM_FENCE);  // The second.
  }
  y[row * n + i] = sum;)cl";
inline const Edits kSquare = {
    {"shape = [\"n\"]", "shape = ['n', 'n']"},
    {"global = [\"n\"]\nlocal = [64]", "global = ['n', 'n']\nlocal = [16, 16]"}};

}  // namespace hone

#endif  // HONE_TESTS_DAEMON_COUNTER_KERNEL_UNDER_TEST_H_
