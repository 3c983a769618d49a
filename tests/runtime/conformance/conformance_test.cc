// Holds every back end to runtime/backend.h. No kernel here hangs or leaves its allocation, so the
// suite is safe on a GPU: HONE_TEST_DEVICE=gpu runs it there.

#include <array>
#include <cmath>
#include <iostream>
#include <limits>
#include <set>

#include "core/expr/random.h"
#include "core/workload/data/element.h"
#include "core/workload/planning/banding.h"
#include "gmock/gmock.h"
#include "runtime/cuda/backend.h"
#include "runtime/opencl/backend.h"
#include "runtime/pipeline.h"
#include "runtime/stopwatch.h"
#include "tests/runtime/plans.h"

namespace hone::runtime {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

// To add a back end, add a row to the list at the end of this file.
struct Subject {
  const char* name;
  std::unique_ptr<Backend> (*make)();
  const char* source;  // The kernels of kOpenClSource, in its language.
  bool needs_gpu = false;
  bool has_images = true;
  std::vector<v1::ElementType> own_types = {};
};

constexpr size_t kCount = 1024;
constexpr size_t kBytes = kCount * sizeof(float);

std::vector<float> Ramp(float step = 1) {
  std::vector<float> values(kCount);
  for (size_t k = 0; k < kCount; ++k) values[k] = step * static_cast<float>(k + 1);
  return values;
}

class Conformance : public testing::TestWithParam<Subject> {
 protected:
  void SetUp() override {
    if (GetParam().needs_gpu && !WantsGpu())
      GTEST_SKIP() << "it needs a GPU, and HONE_TEST_DEVICE=gpu";
    device_ = backend_->Open(ChosenDevice(*backend_)).value();
    queue_ = device_->MakeQueue();
    inspector_ = device_->MakeInspector(*queue_);
  }

  template <typename T>
  Memory Holding(const std::vector<T>& values) {
    Memory memory = device_->Allocate(values.size() * sizeof(T));
    queue_->Write(memory, 0, std::as_bytes(std::span(values)), {.blocks = true});
    return memory;
  }

  template <typename T = float>
  std::vector<T> ValuesOf(const Memory& memory, size_t count = kCount) {
    std::vector<T> values(count);
    queue_->Read(memory, 0, std::as_writable_bytes(std::span(values)), {.blocks = true});
    return values;
  }

  std::shared_ptr<Module> Compile() { return device_->compiler().Compile(plan_); }

  // What the checks that precede a first launch have against the plan.
  std::string Refusal(v1::TrialStatus expected) try {
    const BoundPlan bound = Bind(plan_).value();
    device_->CheckLimits(bound);
    Compile()->Check(bound);
    return "none";
  } catch (const CandidateFault& fault) {
    EXPECT_EQ(fault.status, expected);
    EXPECT_EQ(fault.damage, CandidateFault::Damage::kNone);
    return fault.what();
  }

  void ReverseInGroupsOf(int64_t group, int64_t local_bytes) {
    plan_.mutable_launches()->RemoveLast();
    *plan_.mutable_launches(0) = FromText<v1::Launch>(
        absl::StrCat("kernel: 'reverse' global_size: ", kCount, " local_size: ", group,
                     " arguments: [{buffer: 'x'}, {local_bytes: ", local_bytes, "}]"));
  }

  const std::unique_ptr<Backend> backend_ = GetParam().make();
  std::unique_ptr<Device> device_;
  std::unique_ptr<Queue> queue_;
  std::unique_ptr<Inspector> inspector_;
  v1::Plan plan_ = SixTimes(GetParam().source, kCount);
  const v1::Buffer layout_ = plan_.buffers(1);
};

TEST_P(Conformance, DescribesItsDevicesAndOpensOnlyThose) {
  v1::Device listed = ChosenDevice(*backend_);
  std::cout << "On " << listed.name() << " " << listed.pci_address() << "\n";
  EXPECT_EQ(device_->info().name(), listed.name());
  EXPECT_FALSE(listed.platform().empty() || listed.driver_version().empty());
  EXPECT_GT(listed.compute_units(), 0);
  EXPECT_GE(listed.global_memory_bytes(), listed.max_allocation_bytes());
  EXPECT_FALSE(backend_->Diagnose().empty());
  listed.set_driver_version("an earlier one");
  EXPECT_TRUE(absl::IsFailedPrecondition(backend_->Open(listed).status()));
}

TEST_P(Conformance, CopiesMemory) {
  const Memory first = Holding(Ramp());
  const Memory second = device_->Allocate(kBytes);
  queue_->Commit(second, {});
  queue_->Copy(first, second, kBytes, {});
  const std::shared_ptr<std::byte> pinned = device_->AllocatePinned(8);
  queue_->Read(second, 16, {pinned.get(), 8}, {});
  queue_->Write(second, 0, {pinned.get(), 8}, {});
  EXPECT_THAT(ValuesOf(second, 3), ElementsAre(5, 6, 3));
  std::fill_n(queue_->MapForWriting(second, kBytes).get(), kBytes, std::byte{0});
  EXPECT_THAT(ValuesOf(second), Each(0));
}

TEST_P(Conformance, CopiesThroughAnImage) {
  if (!GetParam().has_images) GTEST_SKIP() << "it has no images";
  const auto layout =
      FromText<v1::Buffer>("type: ELEMENT_TYPE_FLOAT shape: [2, 3] image: {channels: 'r'}");
  const Memory image = device_->AllocateImage(layout);
  EXPECT_EQ(device_->FactsOf(image).image, device_->DescribeImage(layout));
  const Memory buffer = Holding(Ramp());
  EXPECT_EQ(device_->FactsOf(buffer).image, "");
  queue_->Copy({buffer, 2 * sizeof(float)}, image, 6 * sizeof(float), {});
  EXPECT_THAT(ValuesOf(image, 6), ElementsAre(3, 4, 5, 6, 7, 8));
  queue_->Copy(image, {buffer, sizeof(float)}, 6 * sizeof(float), {});
  EXPECT_THAT(ValuesOf(buffer, 3), ElementsAre(1, 3, 4));
}

TEST_P(Conformance, CallsAnAllocationThatCannotFitOutOfMemory) {
  try {
    const Memory memory = device_->Allocate(4 * device_->info().global_memory_bytes());
    queue_->Commit(memory, {});
    queue_->Finish();
    ADD_FAILURE() << "it fits";
  } catch (const DeviceError& error) {
    EXPECT_EQ(error.kind, DeviceError::Kind::kOutOfMemory) << error.what();
  }
}

TEST_P(Conformance, RunsOneModuleAtManySizes) {
  const std::shared_ptr<Module> module = Compile();
  Scratch scratch(*device_, *queue_);
  for (const size_t count : {size_t{3}, kCount}) {
    PlanRunner runner(module, Bind(SixTimes("", static_cast<int64_t>(count))).value());
    EXPECT_LT(module->Check(runner.plan()), 64);
    std::vector<Memory> memory = {Holding(Ramp()), Holding(Ramp(0))};
    std::vector<Event> after;
    runner.Reserve(scratch, memory, after);
    runner.Enqueue(*queue_, memory, {}, after, nullptr);
    std::vector<float> expected = Ramp(6);
    std::fill(expected.begin() + static_cast<int>(count), expected.end(), 0);
    EXPECT_EQ(ValuesOf(memory[1]), expected);
  }
}

TEST_P(Conformance, GivesLocalMemoryAndWorkGroups) {
  ReverseInGroupsOf(4, 1000);
  const std::shared_ptr<Module> module = Compile();
  PlanRunner runner(module, Bind(plan_).value());
  EXPECT_GE(module->Check(runner.plan()), 1000);
  EXPECT_TRUE(device_->CompleteBuild(*module, runner.plan()));
  const Memory x = Holding(Ramp());
  runner.Enqueue(*queue_, {&x, 1}, {}, {}, nullptr);
  EXPECT_THAT(ValuesOf(x, 8), ElementsAre(4, 3, 2, 1, 8, 7, 6, 5));
}

TEST_P(Conformance, AWritePastAViewLandsInTheWhole) {
  const Memory whole = Holding(std::vector<float>(3 * kCount));
  const Memory view = device_->View(whole, kBytes, kBytes - 4, kBytes);
  PlanRunner(Compile(), Bind(plan_).value())
      .Enqueue(*queue_, std::array{Holding(Ramp()), view, device_->Allocate(kBytes)}, {}, {},
               nullptr);
  const std::vector<float> all = ValuesOf(whole, 3 * kCount);
  EXPECT_THAT((std::array{all[kCount - 1], all[kCount], all[2 * kCount - 1], all[2 * kCount]}),
              ElementsAre(0, 6, 6 * kCount, 0));
  const MemoryFacts facts = device_->FactsOf(view);
  EXPECT_EQ(facts.allocation, device_->FactsOf(whole).allocation);
  EXPECT_EQ(facts.start - device_->FactsOf(whole).start, kBytes);
  EXPECT_TRUE(!facts.is_foreign && facts.kernels_may_read && facts.kernels_may_write);
}

TEST_P(Conformance, BlamesThePlanForASourceThatDoesNotBuild) {
  plan_.mutable_source()->append("\n#error nonsense_here\n");
  const std::string detail = Refusal(v1::TRIAL_STATUS_BUILD_FAILED);
  EXPECT_THAT(detail.substr(0, detail.find('\n')), HasSubstr("error"));
}

TEST_P(Conformance, BlamesThePlanForAMissingKernel) {
  plan_.mutable_launches(1)->set_kernel("scales");
  EXPECT_THAT(Refusal(v1::TRIAL_STATUS_BUILD_FAILED), HasSubstr("did you mean \"scale\""));
}

TEST_P(Conformance, BlamesThePlanForArgumentsThatDoNotSuit) {
  auto& arguments = *plan_.mutable_launches(1)->mutable_arguments();
  arguments[2].mutable_scalar()->set_type(v1::ELEMENT_TYPE_DOUBLE);
  EXPECT_THAT(Refusal(v1::TRIAL_STATUS_LAUNCH_FAILED), HasSubstr("argument 3 of kernel scale"));
  arguments.RemoveLast();
  EXPECT_THAT(Refusal(v1::TRIAL_STATUS_LAUNCH_FAILED), HasSubstr("takes 3 arguments"));
}

TEST_P(Conformance, BlamesThePlanForPassingTheDevicesLimits) {
  ReverseInGroupsOf(4, 8 * device_->info().local_memory_bytes());
  EXPECT_THAT(Refusal(v1::TRIAL_STATUS_LAUNCH_FAILED), HasSubstr("local memory"));
  plan_.mutable_launches(0)->set_local_size(0, 1 << 20);
  EXPECT_THAT(Refusal(v1::TRIAL_STATUS_LAUNCH_FAILED), HasSubstr("work-group"));
}

TEST_P(Conformance, HoldsLaunchesBackAndTimesThem) {
  EXPECT_TRUE(queue_->is_in_order() && queue_->is_timed());
  PlanRunner runner(Compile(), Bind(plan_).value());
  const std::array memory = {Holding(Ramp()), Holding(Ramp(0)), device_->Allocate(kBytes)};
  Stopwatch stopwatch(*device_, *queue_);
  stopwatch.Start();
  const Event hold = device_->MakeHostEvent();
  std::vector<Event> events;
  runner.Enqueue(*queue_, memory, {}, {&hold, 1}, &events);
  queue_->Flush();
  EXPECT_EQ(device_->StateOf(events.at(1)), EventState::kPending);
  device_->Complete(hold);
  const Stopwatch::Reading reading = stopwatch.Stop(events);
  EXPECT_EQ(device_->StateOf(events[1]), EventState::kComplete);
  EXPECT_TRUE(stopwatch.uses_device_clock());
  EXPECT_GT(reading.busy, absl::ZeroDuration());
  EXPECT_GE(reading.elapsed, reading.busy);
}

TEST_P(Conformance, OrdersCommandsAcrossQueues) {
  const Memory memory = Holding(Ramp(0));
  const std::unique_ptr<Queue> other = device_->MakeQueue();
  const Event hold = device_->MakeHostEvent();
  const std::vector<float> values = Ramp();
  Event written;
  other->Write(memory, 0, std::as_bytes(std::span(values)), {{&hold, 1}, &written});
  other->Flush();
  Event marked;
  queue_->Mark({{&written, 1}, &marked});
  EXPECT_EQ(device_->StateOf(marked), EventState::kPending);
  device_->Complete(hold);
  EXPECT_EQ(ValuesOf(memory), values);
}

TEST_P(Conformance, RunsBandsFromTheHostsMemory) {
  constexpr int64_t kBandCount = 8;
  constexpr int64_t kBandBytes = kBytes / kBandCount;
  for (int64_t k = 0; k < kBandCount; ++k) {
    v1::Band& band = *plan_.add_bands() = InOneBand(SixTimes("", kCount / kBandCount)).bands(0);
    for (v1::Slice& slice : *band.mutable_slices()) slice.set_offset_bytes(k * kBandBytes);
  }
  LoadedBands bands = LoadBands(plan_, Compile()).value();
  std::vector<float> x = Ramp();
  std::vector<float> y(kCount);
  const std::array host = {std::as_writable_bytes(std::span(x)).data(),
                           std::as_writable_bytes(std::span(y)).data()};
  EXPECT_EQ(Pipeline(*device_).Run(bands, host).launch_count, 2 * kBandCount);
  EXPECT_EQ(y, Ramp(6));
}

TEST_P(Conformance, ComparesWithinATolerance) {
  std::vector<float> values = Ramp();
  values[0] = std::numeric_limits<float>::quiet_NaN();
  const Memory want = Holding(values);
  values[99] = 100.25;
  values[199] = 204;
  const Memory got = Holding(values);
  const Tolerance tolerance{.rtol = 0.01, .few_ulps = 1e-6, .median = 10};
  const auto compare = [&](CompareMode comparison) {
    return inspector_->Compare(layout_, comparison, got, want, {}, tolerance).get();
  };
  const Difference found = compare(CompareMode::kValues);
  EXPECT_THAT((std::array{found.bad_count, found.far_count, found.first_bad}),
              ElementsAre(1, 2, 199));
  EXPECT_EQ(found.worst_error, 4);
  EXPECT_NEAR(found.worst_error_over_tolerance, 2, 1e-3);
  EXPECT_EQ(compare(CompareMode::kBits).first_bad, 99);
  EXPECT_EQ(compare(CompareMode::kZeros).bad_count, kCount);
  EXPECT_EQ(compare(CompareMode::kDoubled).bad_count, 9);

  // Beside a change of nothing, the smaller error is too large as well.
  const Tolerance by_change{.rtol = 0.01, .by_change = true, .change_rtol = 0.01};
  EXPECT_EQ(inspector_->Compare(layout_, CompareMode::kValues, got, want, want, by_change)
                .get()
                .bad_count,
            2);
}

TEST_P(Conformance, EachQueuedResultIsThatOfItsOwnMoment) {
  const Memory want = Holding(Ramp());
  const Memory got = Holding(Ramp());
  std::future<Difference> before = inspector_->Compare(layout_, CompareMode::kBits, got, want);
  std::future<uint32_t> sum_before = inspector_->Checksum(layout_, got);
  inspector_->Poison(layout_, got, want, 7, 0);
  std::future<Difference> after = inspector_->Compare(layout_, CompareMode::kBits, got, want);
  inspector_->Checksum(layout_, got);  // Nothing reads this one.
  EXPECT_EQ(inspector_->Checksum(layout_, want).get(), sum_before.get());
  EXPECT_EQ(after.get().bad_count, kCount);
  EXPECT_EQ(before.get().bad_count, 0);
}

TEST_P(Conformance, PoisonNeverPassesForTheRightOutput) {
  const Memory want = Holding(std::vector<uint64_t>(kBytes / 8, 0x3C003C003F800000));
  const Memory out = device_->Allocate(kBytes);
  v1::Buffer layout = layout_;
  std::vector<v1::ElementType> types = GetParam().own_types;
  types.insert(types.end(),
               {v1::ELEMENT_TYPE_UCHAR, v1::ELEMENT_TYPE_HALF, v1::ELEMENT_TYPE_FLOAT});
  for (const v1::ElementType type : types) {
    layout.set_type(type);
    for (int round = 0; round < 5; ++round) {
      inspector_->Poison(layout, out, want, 7, round);
      EXPECT_EQ(inspector_->Compare(layout, CompareMode::kValues, out, want, {}, {.rtol = 0.1})
                    .get()
                    .bad_count,
                ElementCount(layout));
    }
  }
}

TEST_P(Conformance, ReadsEachNarrowFloatAsTheHostDoes) {
  std::vector<v1::ElementType> types = GetParam().own_types;
  types.push_back(v1::ELEMENT_TYPE_HALF);
  for (const v1::ElementType type : types) {
    const Element& element = ElementOf(type);
    v1::Buffer layout;
    layout.set_type(type);
    layout.set_size_bytes(element.size_bytes);
    for (const uint16_t bits : {0x0001, 0x3C38, 0xB7C5, 0x7B7B, 0x7C7C, 0x7E7E, 0x7FFF}) {
      double value = 0;
      element.Decode(reinterpret_cast<const std::byte*>(&bits), {&value, 1});
      const Memory want = Holding(std::vector{bits});
      EXPECT_EQ(inspector_->Compare(layout, CompareMode::kZeros, want, want).get().worst_error,
                std::isnan(value) ? INFINITY : std::abs(value))
          << element.name << " " << bits;
    }
  }
}

TEST_P(Conformance, PoisonGivesAnElementBothExtremes) {
  const Memory out = device_->Allocate(kBytes);
  std::set<float> seen;
  for (int round = 0; round < 5; ++round) {
    inspector_->Poison(layout_, out, {}, 7, round);
    if (const float value = ValuesOf(out)[5]; !std::isnan(value)) seen.insert(value);
  }
  EXPECT_EQ(*seen.begin(), std::numeric_limits<float>::lowest());
  EXPECT_EQ(*seen.rbegin(), std::numeric_limits<float>::max());
}

TEST_P(Conformance, AUniformFillIsTheHostsBitForBit) {
  const Memory out = device_->Allocate(kBytes);
  if (!inspector_->FillUniform(layout_, out, 77, -0.3, 102)) GTEST_SKIP() << "the host fills it";
  const std::vector<float> values = ValuesOf(out);
  for (size_t k = 0; k < values.size(); ++k) {
    ASSERT_EQ(values[k], static_cast<float>(expr::Uniform(expr::RandomBits(77, k), -0.3, 102)))
        << k;
  }
}

TEST_P(Conformance, ExchangesAndSumsWhileFlushesChangeNothing) {
  std::vector<float> swapped = Ramp();
  std::swap(swapped[3], swapped[4]);
  const Memory a = Holding(Ramp());
  const Memory b = Holding(swapped);
  const uint32_t sum = inspector_->Checksum(layout_, a).get();
  EXPECT_NE(inspector_->Checksum(layout_, b).get(), sum);
  inspector_->Exchange(layout_, a, b);
  inspector_->FlushCaches();
  inspector_->PoisonLocalMemory(1024, 7);
  EXPECT_EQ(inspector_->Checksum(layout_, b).get(), sum);
  EXPECT_EQ(ValuesOf(a), swapped);
}

TEST_P(Conformance, MeasuresItsPeaks) {
  const v1::DevicePeaks peaks = device_->Calibrate();
  for (const double rate : {peaks.read_gbps(), peaks.copy_gbps(), peaks.upload_gbps(),
                            peaks.download_gbps(), peaks.arithmetic().at(0).gflops()}) {
    EXPECT_TRUE(rate > 0 && std::isfinite(rate)) << rate;
  }
}

// Hone's own kernels are built once for all the tests, if the environment names a folder for that.
std::string BuildCache() {
  const char* const folder = std::getenv("HONE_TEST_CACHE");  // NOLINT(concurrency-mt-unsafe)
  return folder != nullptr ? folder : "";
}

INSTANTIATE_TEST_SUITE_P(
    Backends, Conformance,
    testing::Values(Subject{"OpenCl", opencl::MakeBackend, kOpenClSource},
                    Subject{.name = "Cuda",
                            .make = [] { return cuda::MakeBackend(BuildCache()); },
                            .source = kCudaSource,
                            .needs_gpu = true,
                            .has_images = false,
                            .own_types = {v1::ELEMENT_TYPE_BFLOAT16, v1::ELEMENT_TYPE_FLOAT8_E4M3,
                                          v1::ELEMENT_TYPE_FLOAT8_E5M2}}),
    [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace hone::runtime
