#include "daemon/counter/group_monitor.h"

#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace hone::counter {
namespace {

const char* Verb(AccessKind kind) {
  if (kind == AccessKind::kAtomic) return "atomically accesses";
  return kind == AccessKind::kRead ? "reads" : "writes";
}

}  // namespace

void GroupMonitor::BeginLaunch(LaunchEffects effects) {
  races_.BeginLaunch();
  memory_marks_.BeginLaunch(std::move(effects));
}

void GroupMonitor::CheckOutputs() {
  if (has_failed()) return;
  if (std::optional<std::string> detail = memory_marks_.FindUnwrittenOutput()) {
    fault_ = {v1::TRIAL_STATUS_DATA_RACE, *std::move(detail)};
  }
}

void GroupMonitor::BeginGroup(const oclgrind::Kernel& kernel, const oclgrind::WorkGroup& group,
                              int wave_size) {
  const oclgrind::Size3 size = group.getGroupSize();
  const int items = static_cast<int>(size.x * size.y * size.z);
  group_ = &group;
  addresses_.SetGroup(kernel, group);
  path_is_uncertain_ = false;
  stats_.Clear();
  stats_.set_wave_size(wave_size);
  stats_.set_workgroups_executed(1);
  stats_.set_sampled_workgroups(1);
  stats_.set_waves_executed((items + wave_size - 1) / wave_size);
  if (!checks_) return;
  races_.BeginGroup(items, wave_size);
  tracker_.BeginGroup(items);
}

void GroupMonitor::Issue(const InstructionInfo& info, int wave, int lanes) {
  info_ = &info;
  stats_.set_flops(stats_.flops() + int64_t{info.flops} * lanes);
  switch (info.kind) {
    case InstructionInfo::Kind::kFree:
      return;
    case InstructionInfo::Kind::kInteger:
      return stats_.set_integer_ops(stats_.integer_ops() + 1);
    case InstructionInfo::Kind::kFloat:
      return stats_.set_float_ops(stats_.float_ops() + 1);
    case InstructionInfo::Kind::kMemory:
      return stats_.set_memory_ops(stats_.memory_ops() + 1);
    case InstructionInfo::Kind::kControl:
      return stats_.set_control_ops(stats_.control_ops() + 1);
    case InstructionInfo::Kind::kAtomic:
      return stats_.set_atomic_ops(stats_.atomic_ops() + 1);
    case InstructionInfo::Kind::kWave:
      has_used_sub_groups_ = true;
      if (checks_) races_.WaveBarrier(wave);
      return stats_.set_wave_ops(stats_.wave_ops() + 1);
  }
}

void GroupMonitor::BeforeStep(const SubGroup& wave) {
  item_ = wave.id * wave.max_size + wave.lane;
  if (!checks_) return;
  const Mark control = tracker_.Before(*info_, wave);
  path_is_uncertain_ = control.uncertain;
  if (control.unwritten == 0) return;
  fault_ = {v1::TRIAL_STATUS_DATA_RACE,
            absl::StrCat(SourceLine(*info_->instruction), ": ", DescribeActor(),
                         info_->is_branch ? " branches on " : " takes an address from ",
                         memory_marks_.Describe(control))};
}

void GroupMonitor::AfterStep(const SubGroup& wave) {
  if (checks_) tracker_.After(*info_, wave);
}

RaceDetector::Change GroupMonitor::Track(const oclgrind::Memory& memory, AccessKind kind,
                                         size_t address, size_t size, const uint8_t* stored) {
  using Change = RaceDetector::Change;
  if (kind == AccessKind::kRead) tracker_.Load(*info_, memory, address, size);
  if (kind == AccessKind::kAtomic) tracker_.Atomic(*info_, memory, address, size);
  if (kind != AccessKind::kWrite) return Change::kSome;
  const MemoryMarks::Replaced replaced = tracker_.Store(*info_, memory, address, size);
  if (info_->acts_as_atomic) return Change::kSome;
  if (replaced.uncertain) return Change::kUnknown;
  const bool same = std::memcmp(stored, memory.getPointer(address), size) == 0;
  return same && replaced.all_stored ? Change::kNone : Change::kSome;
}

void GroupMonitor::CountAccess(bool local, AccessKind kind, int64_t size) {
  if (kind == AccessKind::kRead && local) {
    stats_.set_local_loads(stats_.local_loads() + 1);
    stats_.set_local_load_bytes(stats_.local_load_bytes() + size);
  } else if (kind == AccessKind::kRead) {
    stats_.set_device_loads(stats_.device_loads() + 1);
    stats_.set_device_load_bytes(stats_.device_load_bytes() + size);
  } else if (kind == AccessKind::kWrite && local) {
    stats_.set_local_stores(stats_.local_stores() + 1);
    stats_.set_local_store_bytes(stats_.local_store_bytes() + size);
  } else if (kind == AccessKind::kWrite) {
    stats_.set_device_stores(stats_.device_stores() + 1);
    stats_.set_device_store_bytes(stats_.device_store_bytes() + size);
  }
}

void GroupMonitor::Access(const oclgrind::Memory& memory, AccessKind kind, size_t address,
                          size_t size, const uint8_t* stored) {
  if (info_ == nullptr || size == 0 || must_stop()) return;
  const bool is_private = memory.getAddressSpace() == oclgrind::AddrSpacePrivate;
  const bool local = memory.getAddressSpace() == oclgrind::AddrSpaceLocal;
  if (!is_private) CountAccess(local, kind, static_cast<int64_t>(size));
  if (!memory.isAddressValid(address, size)) {
    if (!checks_) return;
    fault_ = {v1::TRIAL_STATUS_OUT_OF_BOUNDS,
              absl::StrCat(SourceLine(*info_->instruction), ": ", DescribeActor(), " ", Verb(kind),
                           " ", size, " bytes out of bounds, at ",
                           addresses_.DescribeElement(memory, address))};
    return;
  }
  if (LazyBuffer* buffer = addresses_.BufferAt(memory, address)) {
    error_.Update(buffer->Touch(memory.extractOffset(address), size));
    // The checks on the device show that nothing changes an input.
    if (buffer->layout().role() == v1::BUFFER_ROLE_IN) return;
    // Those checks miss a write that is undone, which runs on two queues would race over.
    if (checks_ && !is_preparing_ && kind != AccessKind::kRead &&
        buffer->layout().role() == v1::BUFFER_ROLE_PREPARED) {
      fault_ = {v1::TRIAL_STATUS_DATA_RACE,
                absl::StrCat(SourceLine(*info_->instruction), ": ", DescribeActor(), " ",
                             Verb(kind), " ", addresses_.DescribeElement(memory, address),
                             ", but a run may only read a prepared buffer")};
      return;
    }
  }
  if (!checks_) return;
  const RaceDetector::Change change = Track(memory, kind, address, size, stored);
  if (is_private || !item_) return;
  const std::optional<RaceDetector::MemoryAccess> earlier = races_.Record(
      {.info = info_, .item = *item_, .kind = info_->acts_as_atomic ? AccessKind::kAtomic : kind},
      local, address, size, change);
  if (!earlier) return;
  const bool same_group = earlier->group == races_.group();
  fault_ = {
      v1::TRIAL_STATUS_DATA_RACE,
      absl::StrCat(SourceLine(*info_->instruction), ": ", DescribeActor(), " ", Verb(kind), " ",
                   addresses_.DescribeElement(memory, address), ", which ",
                   same_group ? absl::StrCat("work-item ", earlier->item) : "another work-group",
                   " ", Verb(earlier->kind), " at ", SourceLine(*earlier->info->instruction),
                   same_group ? ", with no barrier between them" : ", in the same launch")};
}

void GroupMonitor::Release(const InstructionInfo& barrier, int arrived, int all) {
  info_ = &barrier;
  item_.reset();
  if (absl::EndsWith(barrier.callee, "barrier")) {
    stats_.set_barriers(stats_.barriers() + 1);
  }
  if (!checks_) return;
  races_.Barrier();
  if (arrived == all) return;
  fault_ = {
      v1::TRIAL_STATUS_DATA_RACE,
      absl::StrCat(SourceLine(*barrier.instruction), ": only ", arrived, " of the ", all,
                   " work-items of ", DescribeActor(), " reach this barrier; all must, or none")};
}

std::string GroupMonitor::DescribeActor() const {
  const oclgrind::Size3 id = group_->getGroupID();
  return absl::StrCat(item_ ? absl::StrCat("work-item ", *item_, " of ") : "", "work-group (", id.x,
                      ", ", id.y, ", ", id.z, ")");
}

}  // namespace hone::counter
