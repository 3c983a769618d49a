#ifndef HONE_RUNTIME_PIPELINE_H_
#define HONE_RUNTIME_PIPELINE_H_

// Runs from the host's memory to the host's memory, in bands.

#include <array>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "runtime/copy_pool.h"
#include "runtime/plan_runner.h"

namespace hone::runtime {

// One band of a plan, ready to launch.
struct LoadedBand {
  LoadedBand(const v1::Band& band, std::shared_ptr<Module> module, BoundPlan bound)
      : slices(band.slices().begin(), band.slices().end()),
        runner(std::move(module), std::move(bound)) {}

  std::vector<v1::Slice> slices;  // One for each of the workload's buffers.
  PlanRunner runner;
};
using LoadedBands = std::deque<LoadedBand>;  // Moving it leaves the bands where they are.

// An error as from Bind().
absl::StatusOr<LoadedBands> LoadBands(const v1::Plan& plan, const std::shared_ptr<Module>& module);

// What one run took.
struct HostRun {
  absl::Duration wall;
  absl::Duration staging;  // Of that, in copying inputs to pinned memory and queueing them.
  // By the device's clock, over all bands.
  absl::Duration kernels;
  absl::Duration transfers;
  int64_t launch_count = 0;
};

// While the host copies one band to or from pinned memory, the others are uploaded, computed and
// downloaded, each on a queue of its own. Its memory grows to what the plans need, and is kept.
// Used from one thread at a time.
class Pipeline {
 public:
  // Takes the place of PlanRunner::Prepare() and Enqueue(), on the workload's buffers, which are
  // uploaded already. It finishes its work before it returns the launches' events.
  using Compute = std::function<std::vector<Event>(PlanRunner&, std::span<const Memory>)>;

  // `device` must outlive it.
  explicit Pipeline(Device& device);
  ~Pipeline() { AwaitQueues(); }

  // Allocates what the bands need, as Run() otherwise does before its clock starts.
  void Reserve(const LoadedBands& bands);

  // Returns when the outputs are complete. `host` has each of the workload's buffers; those that
  // are only inputs are not written.
  HostRun Run(LoadedBands& bands, std::span<std::byte* const> host, const CallValues& values = {},
              const Compute& compute = {});

 private:
  // One band is with the host, one on its way up and one on its way down.
  static constexpr size_t kDepth = 3;

  // One buffer of one band in flight.
  struct StagingBuffer {
    size_t capacity_bytes = 0;
    Memory on_device;
    std::shared_ptr<std::byte> pinned;
    std::string image;  // As in MemoryFacts.
  };

  // `number` is the band's among its plan's.
  StagingBuffer& StagingOf(const LoadedBand& band, size_t number, size_t buffer);
  std::vector<Event> Upload(const LoadedBand& band, size_t number,
                            std::span<std::byte* const> host);
  std::vector<Event> Launch(LoadedBand& band, size_t number, std::vector<Event> after,
                            const CallValues& values, const Compute& compute);
  std::vector<Event> Download(const LoadedBand& band, size_t number, const Event& computed);
  void Store(const LoadedBand& band, size_t number, std::span<std::byte* const> host);
  void AwaitQueues() noexcept;

  Device& device_;
  const std::unique_ptr<Queue> uploads_, launches_, downloads_;
  std::array<std::vector<StagingBuffer>, kDepth> staging_;
  Scratch scratch_;  // The bands' launches never overlap, so they share it.
  CopyPool copier_;
};

}  // namespace hone::runtime

#endif  // HONE_RUNTIME_PIPELINE_H_
