#ifndef HONE_DAEMON_COUNTER_GROUP_MONITOR_H_
#define HONE_DAEMON_COUNTER_GROUP_MONITOR_H_

#include <optional>
#include <string>

#include "daemon/counter/instruction_info.h"
#include "daemon/counter/race_detector.h"
#include "daemon/counter/mark_tracker.h"
#include "hone/v1/explanation.pb.h"
#include "hone/v1/trial.pb.h"

namespace hone::counter {

struct KernelFault {
  v1::TrialStatus status;
  std::string detail;
};

// Sees all that the running work-group does, to count it and, in a check, to find its first fault.
class GroupMonitor {
 public:
  using AccessKind = RaceDetector::AccessKind;

  GroupMonitor(AddressMap addresses, bool checks) : addresses_(std::move(addresses)), checks_(checks) {}

  void BeginLaunch(LaunchEffects effects);
  // The next work-group does not follow all those before it.
  void NoteSkippedGroups() { memory_marks_.NoteSkippedGroups(); }
  void EndLaunch(bool ran_all) { memory_marks_.EndLaunch(ran_all); }
  // Follows the last launch.
  void CheckOutputs();

  void BeginGroup(const oclgrind::Kernel& kernel, const oclgrind::WorkGroup& group, int wave_size);
  // The work-group stops before its end.
  void AbandonGroup() { memory_marks_.AbandonGroup(); }
  // A wave is about to execute `operation` in this many lanes.
  void Issue(const InstructionInfo& info, int wave, int lanes);
  // These surround the step of the wave's current lane, which is left out if must_stop() between.
  void BeforeStep(const SubGroup& wave);
  void AfterStep(const SubGroup& wave);
  // Precedes the access. `stored` is what a write will store.
  void Access(const oclgrind::Memory& memory, AccessKind kind, size_t address, size_t size,
              const uint8_t* stored = nullptr);
  void Diverge() { stats_.set_divergent_branches(stats_.divergent_branches() + 1); }
  // The work-group goes on from `barrier`, which `arrived` of its `all` work-items wait at.
  void Release(const InstructionInfo& barrier, int arrived, int all);

  // Of the current work-group.
  const v1::ExecutionStats& stats() const { return stats_; }
  bool has_used_sub_groups() const { return has_used_sub_groups_; }
  const std::optional<KernelFault>& fault() const { return fault_; }
  // Why an input could not be generated.
  const absl::Status& error() const { return error_; }
  // Whether the run is over.
  bool has_failed() const { return fault_.has_value() || !error_.ok(); }
  // Whether the work-group is: also where a guess would decide its way, since on the device it may
  // take another.
  bool must_stop() const { return path_is_uncertain_ || has_failed(); }

 private:
  void CountAccess(bool local, AccessKind kind, int64_t size);
  RaceDetector::Change Track(const oclgrind::Memory& memory, AccessKind kind, size_t address, size_t size,
                             const uint8_t* stored);
  std::string DescribeActor() const;

  AddressMap addresses_;
  const bool checks_;
  RaceDetector races_;
  MemoryMarks memory_marks_{addresses_};
  MarkTracker tracker_{memory_marks_};
  const oclgrind::WorkGroup* group_ = nullptr;
  const InstructionInfo* info_ = nullptr;
  std::optional<int> item_;  // None during a work-group's asynchronous copy.
  bool path_is_uncertain_ = false;
  v1::ExecutionStats stats_;
  bool has_used_sub_groups_ = false;
  std::optional<KernelFault> fault_;
  absl::Status error_;
};

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_GROUP_MONITOR_H_
