#ifndef HONE_CLIENT_CPP_EXECUTABLE_H_
#define HONE_CLIENT_CPP_EXECUTABLE_H_

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "client/cpp/constants.h"
#include "client/cpp/queue_cache.h"
#include "hone/client.h"
#include "hone/v1/service.pb.h"
#include "runtime/module_cache.h"
#include "runtime/pipeline.h"

namespace hone::library {

// The device has no room for a plan's scratch. None of the plan's launches has been enqueued.
struct NoRoom : runtime::DeviceError {
  explicit NoRoom(const runtime::DeviceError& cause) : runtime::DeviceError(cause) {}
};

struct RunEvents {
  runtime::Event first;  // Of the launches.
  runtime::Event last;
  runtime::Event done;  // Of the whole run, which may end by copying its outputs.
};

// A plan that is built and ready to run. Safe from any thread, but for bands().
class Executable : public std::enable_shared_from_this<Executable> {
 public:
  // These make the answer itself, and its stand-in. They throw Error if the plan does not build.
  static std::shared_ptr<Executable> Of(const v1::Best& best, runtime::ModuleCache& modules);
  static std::shared_ptr<Executable> Of(const v1::StandIn& stand_in, runtime::ModuleCache& modules);

  Executable(const v1::Plan& plan, Choice choice, std::optional<int64_t> trial_id,
             runtime::ModuleCache& modules);
  // Leaves the planning to the first run. `choice` must be complete, and the plan without bands.
  Executable(std::function<v1::Plan()> make_plan, Choice choice,
             std::shared_ptr<runtime::Module> module);

  // No other executable of this process has the same one, and none has 0.
  int64_t serial_number() const { return serial_number_; }
  const Parameters& parameters();
  const Choice& choice() const { return choice_; }
  std::optional<int64_t> trial_id() const { return trial_id_; }
  bool was_enqueued() const { return was_enqueued_; }

  // For an end-to-end plan, which only a pipeline runs.
  runtime::LoadedBands& bands() { return bands_; }

  // Prepares once for all later runs, which must have the same constants, and waits. Call it before
  // the executable is shared.
  void Prepare(runtime::Device& device, Constants& constants);

  // For a plan without bands, after parameters(). Without `with_events` the result may be empty. A
  // write-only output is computed in the queue's scratch, and then copied. `recording` is what the
  // queue's Recording() gives.
  RunEvents Enqueue(BorrowedQueue& on, BoundCall bound, List<cl_event> wait_for, bool with_events,
                    uint64_t recording);

 private:
  // A write-only output of the application's, for which kernels get scratch.
  struct StagedOutput {
    size_t position;
    runtime::Place target;
  };

  void Load(const v1::Plan& plan, std::shared_ptr<runtime::Module> module);
  PreparedMemory RunPreparation(runtime::Device& device, const BoundCall& constants);
  std::vector<StagedOutput> StageOutputs(BorrowedQueue& on, BoundCall& bound,
                                         std::vector<runtime::Event>& after) const;

  const int64_t serial_number_;
  Parameters parameters_;
  Choice choice_;
  const std::optional<int64_t> trial_id_;
  // Until parameters() has loaded them, what is left to the first run.
  std::function<v1::Plan()> make_plan_;
  std::shared_ptr<runtime::Module> module_;
  std::atomic<bool> is_loaded_ = false;
  runtime::LoadedBands bands_;
  std::mutex mutex_;  // Guards the runner.
  std::optional<runtime::PlanRunner> runner_;
  std::string preparation_digest_;
  std::shared_ptr<const PreparedMemory> prepared_;  // From Prepare().
  std::atomic<bool> was_enqueued_ = false;
};

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_EXECUTABLE_H_
