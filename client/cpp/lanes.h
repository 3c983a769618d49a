#ifndef HONE_CLIENT_CPP_LANES_H_
#define HONE_CLIENT_CPP_LANES_H_

#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "daemon/worker/opencl.h"

namespace hone::library {

// The device has no room for a plan's scratch. None of the plan's launches has been enqueued.
struct NoRoom : cl::Error {
  explicit NoRoom(const cl::Error& cause) : cl::Error(cause) {}
};

// One of the application's queues, with the scratch that all runs on it share. Queues share none,
// so a run never waits for another queue.
struct Lane {
  cl::CommandQueue queue;
  bool profiling;
  bool in_order;

  // Held while a run is enqueued, so that two runs' launches do not interleave. Guards the rest.
  std::mutex mutex;
  // By position in a plan. Each is as large as the largest that has been needed there.
  std::vector<cl::Buffer> scratch;
  // On an out-of-order queue, the last launch that may use the scratch.
  cl::Event scratch_free;

  // The scratch at `position`. Adds to `after` what its first use must wait for. Throws NoRoom.
  cl_mem Reserve(size_t position, size_t size_bytes, std::vector<cl::Event>& after);
};

// The lanes of the queues used last. Safe from any thread.
class Lanes {
 public:
  Lanes(cl_context context, cl_device_id device) : context_(context), device_(device) {}

  // Throws Error if the queue is of another context or device.
  std::shared_ptr<Lane> For(cl_command_queue queue);

 private:
  static constexpr size_t kMostLanes = 32;

  const cl_context context_;
  const cl_device_id device_;
  std::mutex mutex_;
  std::list<std::shared_ptr<Lane>> recent_;
};

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_LANES_H_
