#ifndef HONE_CLIENT_CPP_EXECUTABLE_H_
#define HONE_CLIENT_CPP_EXECUTABLE_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "client/cpp/bindings.h"
#include "client/cpp/lanes.h"
#include "client/cpp/programs.h"
#include "hone/client.h"
#include "hone/v1/service.pb.h"

namespace hone::library {

struct RunEvents {
  cl::Event first;  // Of the launches.
  cl::Event last;
  cl::Event done;  // Of the whole run, which may end by copying its outputs.
};

// A plan that is built and ready to run. Safe from any thread.
class Executable {
 public:
  // The plan in `answer` that may be run, or null if none may. Throws Error if it does not build.
  static std::shared_ptr<Executable> Choose(const v1::GetBestResponse& answer, bool allow_unchecked,
                                            Programs& programs);

  Executable(v1::Plan plan, Choice choice, std::optional<int64_t> trial_id, Programs& programs);

  const v1::Plan& plan() const { return plan_; }
  const cl::Program& program() const { return *program_; }
  const Choice& choice() const { return choice_; }
  std::optional<int64_t> trial_id() const { return trial_id_; }
  bool was_enqueued() const { return was_enqueued_; }

  // `buffers` are in the plan's order. Without `with_events` the result may be empty. A
  // write-only output is computed in the lane's scratch, and then copied.
  RunEvents Enqueue(Lane& lane, const std::vector<BoundBuffer>& buffers, List<cl_event> wait_for,
                    bool with_events);

 private:
  struct Step {
    cl::Kernel kernel;
    cl::NDRange global;
    cl::NDRange local;
    // Each buffer argument's index, and its position among the plan's buffers and then scratch.
    std::vector<std::pair<int, size_t>> buffer_arguments;
  };

  v1::Plan plan_;  // Without its source.
  Choice choice_;
  const std::optional<int64_t> trial_id_;
  const std::shared_ptr<const cl::Program> program_;
  std::mutex mutex_;  // A kernel holds its arguments until it is enqueued.
  std::vector<Step> steps_;
  std::atomic<bool> was_enqueued_ = false;
};

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_EXECUTABLE_H_
