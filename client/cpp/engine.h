#ifndef HONE_CLIENT_CPP_ENGINE_H_
#define HONE_CLIENT_CPP_ENGINE_H_

#include <unistd.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "client/cpp/lanes.h"
#include "client/cpp/refresher.h"
#include "daemon/worker/pipeline.h"

namespace hone::library {

// All that is behind a Client, whose contract it shares. Throws Error and cl::Error.
class Engine {
 public:
  Engine(const cl::Context& context, const cl::Device& device, const Options& options);

  // From the cache, or else from the daemon.
  std::shared_ptr<ServedStudy> Find(std::string_view workload, List<Size> sizes) {
    return Find(workload, sizes, options_.objective);
  }
  std::shared_ptr<Executable> Run(cl_command_queue queue, std::string_view workload,
                                  List<Size> sizes, List<Binding> buffers, List<cl_event> wait_for,
                                  cl_event* done);
  std::shared_ptr<Executable> RunOnHost(std::string_view workload, List<Size> sizes,
                                        List<HostBinding> buffers);

  v1::GetProfileResponse GetProfile(std::string_view workload, List<Size> sizes);

  // The child of a fork has none of the threads that the destructor would wait for.
  bool inherited() const { return process_ != getpid(); }

 private:
  std::shared_ptr<ServedStudy> Find(std::string_view workload, List<Size> sizes,
                                    Objective objective);
  std::shared_ptr<ServedStudy> Fetch(const v1::StudySelector& selector);

  const Options options_;
  const cl_context context_;
  const cl::Device device_;
  const pid_t process_ = getpid();
  DaemonLink link_;
  Programs programs_;
  Lanes lanes_;
  std::mutex pipeline_mutex_;
  std::optional<Pipeline> pipeline_;  // From the first RunOnHost() on.
  StudyCache studies_;
  Refresher refresher_;
};

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_ENGINE_H_
