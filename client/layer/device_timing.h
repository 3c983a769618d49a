// Times the program's commands for `hone record`.

#ifndef HONE_CLIENT_LAYER_DEVICE_TIMING_H_
#define HONE_CLIENT_LAYER_DEVICE_TIMING_H_

#include "client/layer/driver.h"

namespace hone::layer {

// Retains the event of a command on a profiling queue. CollectTimes adds its time to `total_ns`.
void TimeOnDevice(cl_command_queue queue, cl_event event, std::atomic<int64_t>& total_ns);

// Adds the times of the commands that have ended. Calling this after each of the program's waits
// counts them reliably, whereas an event callback might not run before the program exits.
void CollectTimes(MayBlock may_block);

// Where the driver should put a command's event: in the program's variable if it passed one, or
// else in this object if the layer wants the event.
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
