#ifndef HONE_CLIENT_CPP_SERVED_STUDY_H_
#define HONE_CLIENT_CPP_SERVED_STUDY_H_

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <variant>
#include <vector>

#include "absl/time/time.h"
#include "client/cpp/executable.h"
#include "hone/v1/service.pb.h"

namespace hone::library {

// A study that the application uses: the plan that it runs, and its use since the last report.
// Safe from any thread.
class ServedStudy {
 public:
  // The launches of a run on a queue, or the wall time of one on the host's memory.
  using Sample = std::variant<RunEvents, absl::Duration>;

  struct Use {
    std::shared_ptr<Executable> executable;
    bool timed;  // Whether to pass the run to AddSample.
  };

  ServedStudy(v1::StudySelector selector, uint64_t revision, std::shared_ptr<Executable> executable)
      : selector_(std::move(selector)), revision_(revision), executable_(std::move(executable)) {}

  // Makes it an operation's own study, whose plans are all prepared from `constants`.
  // Call it before the study is shared.
  void BelongToOperation(std::shared_ptr<Constants> constants, bool is_frozen) {
    constants_ = std::move(constants);
    is_frozen_ = is_frozen;
  }
  // Null unless it is an operation's.
  const std::shared_ptr<Constants>& constants() const { return constants_; }
  bool is_frozen() const { return is_frozen_; }

  // Whether the plan must not run again. That lasts until the next Swap() to another.
  bool is_withdrawn() const { return is_withdrawn_; }
  void Withdraw() { is_withdrawn_ = true; }

  const v1::StudySelector& selector() const { return selector_; }
  uint64_t revision() const { return revision_; }

  // The current plan. Both put the study in the next report; the second also counts a call.
  std::shared_ptr<Executable> Current();
  Use StartRun(bool can_time);
  void AddSample(const Use& use, Sample sample);

  // Moves to a new revision. With a null `executable` the plan stays as it is.
  void Swap(uint64_t revision, std::shared_ptr<Executable> executable);
  // For a run whose plan found no room: if that plan is new, goes back to the last that ran, until
  // the next revision. Returns whether another StartRun() would give another plan.
  bool FallBack(const Use& use);

  // The use since the last time, or else nothing, or with `even_if_idle` a report that says so.
  // Runs that have not ended are left for a later report.
  std::optional<v1::TimingReport> TakeReport(const runtime::Device& device, bool even_if_idle);

 private:
  static constexpr size_t kMostSamples = 8;
  // Timing a run costs the device a few microseconds. So only a plan's first runs are all timed,
  // and later ones this far apart.
  static constexpr std::chrono::milliseconds kSampleInterval{100};

  const v1::StudySelector selector_;
  std::atomic<uint64_t> revision_;
  std::shared_ptr<Constants> constants_;
  bool is_frozen_ = false;
  std::atomic<bool> is_withdrawn_ = false;
  std::mutex mutex_;
  std::shared_ptr<Executable> executable_;
  std::shared_ptr<Executable> previous_;  // The last that ran, until `executable_` has.
  bool used_ = false;
  size_t run_count_ = 0;  // Of `executable_`.
  std::chrono::steady_clock::time_point next_sample_;
  int64_t call_count_ = 0;
  std::vector<Sample> samples_;
};

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_SERVED_STUDY_H_
