#include "client/cpp/lanes.h"

#include <algorithm>
#include <utility>

#include "client/cpp/errors.h"

namespace hone::library {

// OpenCL keeps a released buffer until the launches that use it have ended.
cl_mem Lane::Reserve(size_t position, size_t size_bytes, std::vector<cl::Event>& after) try {
  if (scratch.size() <= position) scratch.resize(position + 1);
  cl::Buffer& buffer = scratch[position];
  if (buffer() == nullptr || buffer.getInfo<CL_MEM_SIZE>() < size_bytes) {
    buffer = cl::Buffer(queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, size_bytes);
    // A driver may allocate only at the first use, which could be halfway through a plan.
    queue.enqueueMigrateMemObjects({buffer}, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, nullptr,
                                   &after.emplace_back());
  }
  return buffer();
} catch (const cl::Error& error) {
  scratch.clear();
  throw NoRoom(error);
}

std::shared_ptr<Lane> Lanes::For(cl_command_queue queue) {
  if (queue == nullptr) throw BadInput("the queue is null");
  const std::scoped_lock lock(mutex_);
  // A lane retains its queue, so no other queue can have the same address.
  const auto found = std::ranges::find(recent_, queue, [](auto& lane) { return lane->queue(); });
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
    return recent_.front();
  }
  auto lane = std::make_shared<Lane>();
  lane->queue = cl::CommandQueue(queue, /*retainObject=*/true);
  if (lane->queue.getInfo<CL_QUEUE_CONTEXT>()() != context_ ||
      lane->queue.getInfo<CL_QUEUE_DEVICE>()() != device_) {
    throw BadInput("the queue is not of this client's context and device; give each its own");
  }
  const cl_command_queue_properties properties = lane->queue.getInfo<CL_QUEUE_PROPERTIES>();
  lane->profiling = (properties & CL_QUEUE_PROFILING_ENABLE) != 0;
  lane->in_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  recent_.push_front(lane);
  if (recent_.size() > kMostLanes) recent_.pop_back();
  return lane;
}

}  // namespace hone::library
