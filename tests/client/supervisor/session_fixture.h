#ifndef HONE_TESTS_CLIENT_SUPERVISOR_SESSION_FIXTURE_H_
#define HONE_TESTS_CLIENT_SUPERVISOR_SESSION_FIXTURE_H_

#include <cstdlib>
#include <filesystem>
#include <string>

#include "client/layer/file_io.h"
#include "client/supervisor/supervisor.h"
#include "tests/support/results.h"

namespace hone::supervisor {

using layer::LaunchSlot;
using layer::SlotStage;
using ::testing::IsEmpty;

inline constexpr const char* kDeviceName = "Test device";
inline constexpr const char* kDriverVersion = "1.0";
inline constexpr const char* kPlainBody = "y[get_global_id(0)] += 1;";

// A test with an empty folder of its own.
class FolderTest : public testing::Test {
 protected:
  ~FolderTest() override { std::filesystem::remove_all(folder_); }

  const std::filesystem::path folder_ = [] {
    std::string path = testing::TempDir() + "hone-supervisor-XXXXXX";
    return std::string(mkdtemp(path.data()));
  }();
};

// A test that plays the layer's part in a session, with no program and no device.
class SessionTest : public FolderTest {
 protected:
  static constexpr int64_t kCaptureLimitBytes = 1 << 20;

  explicit SessionTest(layer::SessionMode mode)
      : supervisor_(Must(Supervisor::Create(mode, folder_, kCaptureLimitBytes))) {}

  // Announces a kernel with one argument, `y`. Returns the kernel's own slot.
  LaunchSlot& AddKernel(const std::string& name, const std::string& body = kPlainBody) {
    const uint64_t id = slot_count_ + 1;
    const std::string source = "kernel void " + name + "(global int* y) {" + body + "}";
    layer::AppendToFile(supervisor_->session().KernelPath(id),
                        layer::Encode(layer::KernelRecord{.name = name,
                                                          .sources = {{layer::kSourceName, source}},
                                                          .device = kDeviceName,
                                                          .driver_version = kDriverVersion,
                                                          .most_work_items = 64,
                                                          .most_extents = {64, 64, 64}}));
    return Announce(id, {});
  }

  // Announces a launch of `kernel` in one dimension that leaves the work-group size open.
  LaunchSlot& AddLaunch(const LaunchSlot& kernel, uint64_t global_size = 1024) {
    return Announce(kernel.id, {.dimensions = 1, .global = {global_size}});
  }

  // Stores the slot's final capture, in which `y` holds `data`.
  void Capture(LaunchSlot& slot, bool is_checkable = true, const std::string& data = "abcdefgh") {
    Finish(slot,
           {.arguments = {{.kind = layer::ArgumentRecord::Kind::kBuffer,
                           .name = "y",
                           .type = "int*",
                           .size_bytes = data.size()}}},
           is_checkable);
    layer::AppendToFile(supervisor_->session().BufferPath(slot, slot.begun_count, 0), data);
    slot.best_capture_bytes = std::ssize(data);
  }

  void RefuseCapture(LaunchSlot& slot, const std::string& reason) {
    Finish(slot, {.refusal = reason}, /*is_checkable=*/false);
  }

  std::string WorkloadName(const LaunchSlot& slot) {
    return supervisor_->KernelOf(slot).WorkloadName(slot.shape);
  }

  void Advance(absl::Duration time) {
    supervisor_->Update(supervisor_->wall_time() + time, /*has_ended=*/false);
  }

  const std::unique_ptr<Supervisor> supervisor_;

 private:
  LaunchSlot& Announce(uint64_t kernel_id, const layer::Shape& shape) {
    LaunchSlot& slot = supervisor_->session().shared().slots[slot_count_++];
    slot.id = slot_count_;
    slot.kernel_id = kernel_id;
    slot.shape = shape;
    slot.stage = SlotStage::kUndecided;
    Advance(absl::ZeroDuration());
    return slot;
  }

  void Finish(LaunchSlot& slot, const layer::LaunchRecord& record, bool is_checkable) {
    const uint32_t number = slot.ended_count = ++slot.begun_count;
    layer::AppendToFile(supervisor_->session().LaunchPath(slot, number), layer::Encode(record));
    slot.best_capture = layer::BestCapture{number, {.is_checkable = is_checkable}};
    ++slot.launch_count;
    slot.stage = SlotStage::kCapturing;
    layer::FinishCapturing(slot);
  }

  size_t slot_count_ = 0;
};

}  // namespace hone::supervisor

#endif  // HONE_TESTS_CLIENT_SUPERVISOR_SESSION_FIXTURE_H_
