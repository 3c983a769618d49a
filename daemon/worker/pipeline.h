#ifndef HONE_DAEMON_WORKER_PIPELINE_H_
#define HONE_DAEMON_WORKER_PIPELINE_H_

#include <array>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "daemon/worker/copy_pool.h"
#include "daemon/worker/opencl.h"

namespace hone {

// What one run from the host's memory to the host's memory took.
struct HostRun {
  absl::Duration wall;
  absl::Duration staging;  // Of that, in copying inputs to pinned memory and queueing them.
  // By the device's clock, over all bands.
  absl::Duration kernels;
  absl::Duration transfers;
  int64_t launch_count = 0;
};

// The kernels of a plan with bands. The plan must outlive it.
class BandKernels {
 public:
  BandKernels(const cl::Program& program, const v1::Plan& plan);

  // Queues the band's launches, and gives their events. `memory` holds the plan's buffers as the
  // band has them, and then its scratch.
  std::vector<cl::Event> Enqueue(const cl::CommandQueue& queue, const v1::Band& band,
                                 const std::vector<cl::Buffer>& memory,
                                 const std::vector<cl::Event>& after);

 private:
  const v1::Plan& plan_;
  std::map<std::string, cl::Kernel> kernels_;
};

// Runs plans with bands on data in the host's memory. While the host copies one band to or from
// pinned memory, the others are uploaded, computed and downloaded, each on a queue of its own.
// Its memory grows to what the plans need, and is kept. Throws cl::Error. Not thread-safe.
class Pipeline {
 public:
  // Takes the place of BandKernels::Enqueue(), on memory that is uploaded already, and finishes its
  // work before it returns.
  using Compute =
      std::function<std::vector<cl::Event>(const v1::Band&, const std::vector<cl::Buffer>& memory)>;

  Pipeline(const cl::Context& context, const cl::Device& device);
  ~Pipeline();

  // Allocates what `plan` needs, as Run() otherwise does before its clock starts.
  void Reserve(const v1::Plan& plan);

  // Returns when the outputs are complete. `host` has each of the plan's buffers; those that are
  // only inputs are not written.
  HostRun Run(const cl::Program& program, const v1::Plan& plan, const std::vector<std::byte*>& host,
              const Compute& compute = {});

 private:
  // One band is with the host, one on its way up and one on its way down.
  static constexpr int kDepth = 3;

  // One buffer of one band in flight.
  struct StagingBuffer {
    size_t capacity_bytes = 0;
    cl::Buffer on_device;
    std::shared_ptr<std::byte> pinned;
  };

  StagingBuffer& StagingOf(const v1::Plan& plan, int band, int buffer);
  void Grow(StagingBuffer& staging, size_t size_bytes);
  std::vector<cl::Event> Upload(const v1::Plan& plan, int band,
                                const std::vector<std::byte*>& host);
  std::vector<cl::Event> Download(const v1::Plan& plan, int band, const cl::Event& computed);
  void Store(const v1::Plan& plan, int band, const std::vector<std::byte*>& host);
  void Settle();

  cl::Context context_;
  cl::CommandQueue uploads_, launches_, downloads_;
  std::array<std::vector<StagingBuffer>, kDepth> stagings_;
  std::vector<cl::Buffer> scratch_;  // The launches take turns, so the bands share it.
  CopyPool copier_;
};

}  // namespace hone

#endif  // HONE_DAEMON_WORKER_PIPELINE_H_
