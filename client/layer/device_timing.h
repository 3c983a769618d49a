// Times the program's commands for `hone record`.

#ifndef HONE_CLIENT_LAYER_DEVICE_TIMING_H_
#define HONE_CLIENT_LAYER_DEVICE_TIMING_H_

#include "client/layer/driver.h"

namespace hone::layer {

// Holds a command of a profiling queue until it ends, and then adds its time to `total_ns`.
void TimeOnDevice(cl_command_queue queue, cl_event event, std::atomic<int64_t>& total_ns);

// Adds the times of those that have ended. After the program has waited for a command, this is sure
// to count it, which a callback at the program's exit would not be.
void CollectTimes(MayBlock may_block);

// An event for a command that the layer wants one for, whether or not the program does.
class CommandEvent {
 public:
  CommandEvent(cl_event* requested, bool wanted)
      : place_(requested == nullptr && wanted ? &own_ : requested) {}
  CommandEvent(const CommandEvent&) = delete;
  CommandEvent& operator=(const CommandEvent&) = delete;
  ~CommandEvent() {
    if (own_ != nullptr) driver.clReleaseEvent(own_);
  }

  cl_event* place() const { return place_; }

 private:
  cl_event own_ = nullptr;
  cl_event* place_;
};

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_DEVICE_TIMING_H_
