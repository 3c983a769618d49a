#ifndef HONE_DAEMON_COUNTER_MONITOR_H_
#define HONE_DAEMON_COUNTER_MONITOR_H_

#include <map>
#include <optional>
#include <string>

#include "daemon/counter/buffers.h"
#include "daemon/counter/operations.h"
#include "daemon/counter/races.h"
#include "hone/v1/explanation.pb.h"
#include "hone/v1/trial.pb.h"

namespace hone::counter {

struct Fault {
  v1::TrialStatus status;
  std::string detail;
};

// Sees all that the running work-group does, to count it and, in a check, to find its first fault.
class Monitor {
 public:
  using Use = RaceDetector::Use;

  // The buffers are keyed by Oclgrind's numbers for them, and must outlive it.
  Monitor(std::map<size_t, LazyBuffer*> buffers, bool checks)
      : buffers_(std::move(buffers)), checks_(checks) {}

  void BeginLaunch() { races_.BeginLaunch(); }
  void BeginGroup(const oclgrind::WorkGroup& group, int wave_size);
  // A wave is about to execute `operation` in this many lanes.
  void Issue(const Operation& operation, int wave, int lanes);
  // The work-item that the next accesses belong to; none for a work-group's asynchronous copy.
  void SetItem(std::optional<int> item) { item_ = item; }
  // Precedes the access. `stored` is what a write will store.
  void Access(const oclgrind::Memory& memory, Use use, size_t address, size_t size,
              const uint8_t* stored = nullptr);
  void Diverge() { stats_.set_divergent_branches(stats_.divergent_branches() + 1); }
  // The work-group goes on from `barrier`, which `arrived` of its `all` work-items wait at.
  void Release(const Operation& barrier, int arrived, int all);

  // Of the current work-group.
  const v1::ExecutionStats& stats() const { return stats_; }
  bool has_used_sub_groups() const { return has_used_sub_groups_; }
  const std::optional<Fault>& fault() const { return fault_; }
  // Why an input could not be generated.
  const absl::Status& error() const { return error_; }
  bool must_stop() const { return fault_.has_value() || !error_.ok(); }

 private:
  void CountAccess(bool local, Use use, int64_t size);
  std::string Actor() const;
  std::string Place(const oclgrind::Memory& memory, size_t address) const;

  const std::map<size_t, LazyBuffer*> buffers_;
  const bool checks_;
  RaceDetector races_;
  const oclgrind::WorkGroup* group_ = nullptr;
  const Operation* operation_ = nullptr;
  std::optional<int> item_;
  v1::ExecutionStats stats_;
  bool has_used_sub_groups_ = false;
  std::optional<Fault> fault_;
  absl::Status error_;
};

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_MONITOR_H_
