#ifndef HONE_CLIENT_CPP_CLIENT_IMPL_H_
#define HONE_CLIENT_CPP_CLIENT_IMPL_H_

#include <unistd.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "client/cpp/queue_cache.h"
#include "client/cpp/refresher.h"
#include "runtime/pipeline.h"

namespace hone::library {

// All that is behind a Client, in C++ or in Python, whose contract it shares. Throws Error, and the
// back end's exceptions.
class ClientImpl {
 public:
  // Leaves alone what the child of a fork has inherited, which has none of the threads that the
  // destructor would wait for.
  struct Deleter {
    void operator()(ClientImpl* client) const {
      if (client->process_ == getpid()) delete client;
    }
  };

  ClientImpl(cl_context context, cl_device_id device, const Options& options);
  ClientImpl(CudaDevice device, const Options& options);

  bool takes_streams() const { return device_->info().language() == v1::LANGUAGE_CUDA; }
  // What the calls below take for a stream. They only pass a queue's handle on to the back end.
  cl_command_queue QueueOf(CudaStream stream) const;

  Objective objective() const { return options_.objective; }

  // From the cache, or else from the daemon.
  std::shared_ptr<ServedStudy> Find(std::string_view workload, List<Size> sizes,
                                    Objective objective);

  std::shared_ptr<Executable> Run(cl_command_queue queue, std::string_view workload,
                                  List<Size> sizes, List<Binding> arguments,
                                  List<cl_event> wait_for, cl_event* done);

  std::shared_ptr<Executable> RunOnHost(std::string_view workload, List<Size> sizes,
                                        List<HostBinding> arguments);

  // Copies the inputs to new buffers, runs as Run() does, and copies the outputs back. The workload
  // has no images.
  std::shared_ptr<Executable> Compute(std::string_view workload, List<Size> sizes,
                                      List<HostBinding> arguments);

  // Asks the daemon, but starts no tuning and builds nothing.
  Parameters ParametersOf(std::string_view workload, List<Size> sizes);

  // Gives the operation's own study, which may be destroyed after the client, but not used.
  std::shared_ptr<ServedStudy> Prepare(cl_command_queue queue, std::string_view workload,
                                       List<Size> sizes, List<Binding> constants,
                                       const OperationOptions& options);
  // Another operation on the same constants, whose shapes must stay the same. It waits for no queue
  // of the application's.
  std::shared_ptr<ServedStudy> AtSizes(const ServedStudy& operation, List<Size> sizes);
  std::shared_ptr<Executable> Run(cl_command_queue queue, ServedStudy& operation,
                                  List<Binding> arguments, List<cl_event> wait_for, cl_event* done);
  // Replaces a withdrawn plan, and with `to_latest` any that is not the daemon's answer now.
  void Refresh(ServedStudy& operation, bool to_latest);

  v1::GetProfileResponse GetProfile(std::string_view workload, List<Size> sizes);

 private:
  struct Fetched {
    uint64_t revision;
    std::shared_ptr<Executable> executable;  // Null if the revision is the known one.
  };

  ClientImpl(std::unique_ptr<runtime::Device> device, const Options& options);

  Fetched Fetch(const v1::StudySelector& selector, bool is_for_operation,
                std::optional<uint64_t> known_revision = {});
  // If the plan cannot be prepared, this gives the reference.
  Fetched FetchPrepared(const v1::StudySelector& selector, Constants& constants,
                        std::optional<uint64_t> known_revision);
  std::shared_ptr<ServedStudy> MakeOperation(v1::StudySelector selector,
                                             std::shared_ptr<Constants> constants, bool is_frozen);
  void RequireDeviceObjective() const;
  std::shared_ptr<Executable> RunStudy(BorrowedQueue& on, ServedStudy& study,
                                       List<Binding> arguments, List<cl_event> wait_for,
                                       cl_event* done);
  std::string RegisterConstants(const v1::StudySelector& selector, const Parameters& parameters,
                                const BoundCall& constants);

  const Options options_;
  const pid_t process_ = getpid();
  const std::unique_ptr<runtime::Device> device_;
  DaemonLink link_;
  runtime::ModuleCache modules_;
  PlanChooser chooser_;
  QueueCache queues_;
  std::mutex pipeline_mutex_;                  // Guards the pipeline, and the executables' bands.
  std::optional<runtime::Pipeline> pipeline_;  // From the first RunOnHost() on.
  StudyCache studies_;
  Refresher refresher_;
};

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_CLIENT_IMPL_H_
