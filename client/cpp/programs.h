#ifndef HONE_CLIENT_CPP_PROGRAMS_H_
#define HONE_CLIENT_CPP_PROGRAMS_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "daemon/worker/opencl.h"
#include "hone/v1/plan.pb.h"

namespace hone::library {

// Builds each source once for all the sizes that use it. A program lives as long as its last
// user. Safe from any thread, and no build waits for a different one.
class Programs {
 public:
  Programs(cl::Context context, cl::Device device)
      : context_(std::move(context)), device_(std::move(device)) {}

  // Throws Error, with the build log.
  std::shared_ptr<const cl::Program> Build(const v1::Plan& plan);

 private:
  struct Slot {
    std::mutex building;
    cl::Program program;  // Null until a build succeeds.
  };

  std::shared_ptr<Slot> SlotFor(const v1::Plan& plan);

  const cl::Context context_;
  const cl::Device device_;
  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, std::weak_ptr<Slot>> slots_;
};

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_PROGRAMS_H_
