#ifndef HONE_DAEMON_COUNTER_GROUP_MONITOR_H_
#define HONE_DAEMON_COUNTER_GROUP_MONITOR_H_

#include <optional>
#include <string>

#include "daemon/counter/instruction_info.h"
#include "daemon/counter/mark_tracker.h"
#include "daemon/counter/race_detector.h"
#include "hone/v1/explanation.pb.h"
#include "hone/v1/trial.pb.h"

namespace hone::counter {

struct KernelFault {
  v1::TrialStatus status;
  std::string detail;
};

// Observes each instruction and memory access of the running work-group. It counts them and, if
// `checks` is set, finds the first race, access out of bounds or use of an unwritten value.
class GroupMonitor {
 public:
  GroupMonitor(AddressMap addresses, bool checks)
      : addresses_(std::move(addresses)), checks_(checks) {}

  // See AddressMap::Add().
  void AddBuffer(size_t address, LazyBuffer& buffer) { addresses_.Add(address, buffer); }
  // Notes that the launches which prepare have ended, so that prepared buffers may only be read.
  void EndPreparing() { is_preparing_ = false; }

  void BeginLaunch(LaunchEffects effects);
  // Notes that some work-groups before the next one were skipped.
  void NoteSkippedGroups() { memory_marks_.NoteSkippedGroups(); }
  void EndLaunch(bool ran_all) { memory_marks_.EndLaunch(ran_all); }
  // Looks for unwritten values in the outputs. Call it after the last launch.
  void CheckOutputs();

  void BeginGroup(const oclgrind::Kernel& kernel, const oclgrind::WorkGroup& group, int wave_size);
  // Notes that the work-group stops before its end.
  void AbandonGroup() { memory_marks_.AbandonGroup(); }
  // Notes that a wave is about to execute an instruction in this many lanes.
  void Issue(const InstructionInfo& info, int wave, int lanes);
  // Call these around each lane's step. Skip the step if must_stop() holds after BeforeStep.
  void BeforeStep(const SubGroup& wave);
  void AfterStep(const SubGroup& wave);
  // Call this before each memory access. `stored` holds the bytes that a write will store.
  void Access(const oclgrind::Memory& memory, AccessKind kind, size_t address, size_t size,
              const uint8_t* stored = nullptr);
  void Diverge() { stats_.set_divergent_branches(stats_.divergent_branches() + 1); }
  // Notes that the work-group passes `barrier`, which `arrived` of its `all` work-items reached.
  void Release(const InstructionInfo& barrier, int arrived, int all);

  // The counts of the current work-group.
  const v1::ExecutionStats& stats() const { return stats_; }
  bool has_used_sub_groups() const { return has_used_sub_groups_; }
  const std::optional<KernelFault>& fault() const { return fault_; }
  // Why an input could not be generated.
  const absl::Status& error() const { return error_; }
  // Whether the whole simulation must stop.
  bool has_failed() const { return fault_.has_value() || !error_.ok(); }
  // Whether this work-group must stop. It also must when a branch or an address depends on an
  // uncertain value, since the device might then take another path.
  bool must_stop() const { return path_is_uncertain_ || has_failed(); }

 private:
  void CountAccess(bool local, AccessKind kind, int64_t size);
  RaceDetector::Change Track(const oclgrind::Memory& memory, AccessKind kind, size_t address,
                             size_t size, const uint8_t* stored);
  std::string DescribeActor() const;

  AddressMap addresses_;
  const bool checks_;
  RaceDetector races_;
  MemoryMarks memory_marks_{addresses_};
  MarkTracker tracker_{memory_marks_};
  const oclgrind::WorkGroup* group_ = nullptr;
  const InstructionInfo* info_ = nullptr;
  std::optional<int> item_;  // Empty during a work-group's asynchronous copy.
  bool path_is_uncertain_ = false;
  bool is_preparing_ = true;
  v1::ExecutionStats stats_;
  bool has_used_sub_groups_ = false;
  std::optional<KernelFault> fault_;
  absl::Status error_;
};

}  // namespace hone::counter

#endif  // HONE_DAEMON_COUNTER_GROUP_MONITOR_H_
