#include "daemon/counter/group_monitor.h"

#include <cstring>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace hone::counter {
namespace {

const char* Verb(RaceDetector::Use use) {
  if (use == RaceDetector::Use::kAtomic) return "atomically accesses";
  return use == RaceDetector::Use::kRead ? "reads" : "writes";
}

}  // namespace

void GroupMonitor::BeginLaunch(Effects effects) {
  races_.BeginLaunch();
  contents_.BeginLaunch(std::move(effects));
}

void GroupMonitor::CheckOutputs() {
  if (has_failed()) return;
  if (std::optional<std::string> detail = contents_.FindUnwrittenOutput()) {
    fault_ = {v1::TRIAL_STATUS_DATA_RACE, *std::move(detail)};
  }
}

void GroupMonitor::BeginGroup(const oclgrind::Kernel& kernel, const oclgrind::WorkGroup& group,
                              int wave_size) {
  const oclgrind::Size3 size = group.getGroupSize();
  const int items = static_cast<int>(size.x * size.y * size.z);
  group_ = &group;
  places_.SetGroup(kernel, group);
  is_lost_ = false;
  stats_.Clear();
  stats_.set_wave_size(wave_size);
  stats_.set_workgroups_executed(1);
  stats_.set_sampled_workgroups(1);
  stats_.set_waves_executed((items + wave_size - 1) / wave_size);
  if (!checks_) return;
  races_.BeginGroup(items, wave_size);
  tracker_.BeginGroup(items);
}

void GroupMonitor::Issue(const Operation& operation, int wave, int lanes) {
  operation_ = &operation;
  stats_.set_flops(stats_.flops() + int64_t{operation.flops} * lanes);
  switch (operation.kind) {
    case Operation::Kind::kFree:
      return;
    case Operation::Kind::kInteger:
      return stats_.set_integer_ops(stats_.integer_ops() + 1);
    case Operation::Kind::kFloat:
      return stats_.set_float_ops(stats_.float_ops() + 1);
    case Operation::Kind::kMemory:
      return stats_.set_memory_ops(stats_.memory_ops() + 1);
    case Operation::Kind::kControl:
      return stats_.set_control_ops(stats_.control_ops() + 1);
    case Operation::Kind::kAtomic:
      return stats_.set_atomic_ops(stats_.atomic_ops() + 1);
    case Operation::Kind::kWave:
      has_used_sub_groups_ = true;
      if (checks_) races_.WaveBarrier(wave);
      return stats_.set_wave_ops(stats_.wave_ops() + 1);
  }
}

void GroupMonitor::BeforeStep(const SubGroup& wave) {
  item_ = wave.id * wave.max_size + wave.lane;
  if (!checks_) return;
  const Mark steering = tracker_.Before(*operation_, wave);
  is_lost_ = steering.guessed;
  if (steering.unwritten == 0) return;
  fault_ = {v1::TRIAL_STATUS_DATA_RACE,
            absl::StrCat(SourceLine(*operation_->instruction), ": ", Actor(),
                         operation_->is_branch ? " branches on " : " takes an address from ",
                         contents_.Describe(steering))};
}

void GroupMonitor::AfterStep(const SubGroup& wave) {
  if (checks_) tracker_.After(*operation_, wave);
}

RaceDetector::Change GroupMonitor::Track(const oclgrind::Memory& memory, Use use, size_t address,
                                         size_t size, const uint8_t* stored) {
  using Change = RaceDetector::Change;
  if (use == Use::kRead) tracker_.Load(*operation_, memory, address, size);
  if (use == Use::kAtomic) tracker_.Atomic(*operation_, memory, address, size);
  if (use != Use::kWrite) return Change::kSome;
  const Contents::Replaced replaced = tracker_.Store(*operation_, memory, address, size);
  if (operation_->is_deliberate) return Change::kSome;
  if (replaced.guessed) return Change::kUnknown;
  const bool same = std::memcmp(stored, memory.getPointer(address), size) == 0;
  return same && replaced.all_stored ? Change::kNone : Change::kSome;
}

void GroupMonitor::CountAccess(bool local, Use use, int64_t size) {
  if (use == Use::kRead && local) {
    stats_.set_local_loads(stats_.local_loads() + 1);
    stats_.set_local_load_bytes(stats_.local_load_bytes() + size);
  } else if (use == Use::kRead) {
    stats_.set_device_loads(stats_.device_loads() + 1);
    stats_.set_device_load_bytes(stats_.device_load_bytes() + size);
  } else if (use == Use::kWrite && local) {
    stats_.set_local_stores(stats_.local_stores() + 1);
    stats_.set_local_store_bytes(stats_.local_store_bytes() + size);
  } else if (use == Use::kWrite) {
    stats_.set_device_stores(stats_.device_stores() + 1);
    stats_.set_device_store_bytes(stats_.device_store_bytes() + size);
  }
}

void GroupMonitor::Access(const oclgrind::Memory& memory, Use use, size_t address, size_t size,
                          const uint8_t* stored) {
  if (operation_ == nullptr || size == 0 || must_stop()) return;
  const bool is_private = memory.getAddressSpace() == oclgrind::AddrSpacePrivate;
  const bool local = memory.getAddressSpace() == oclgrind::AddrSpaceLocal;
  if (!is_private) CountAccess(local, use, static_cast<int64_t>(size));
  if (!memory.isAddressValid(address, size)) {
    if (!checks_) return;
    fault_ = {v1::TRIAL_STATUS_OUT_OF_BOUNDS,
              absl::StrCat(SourceLine(*operation_->instruction), ": ", Actor(), " ", Verb(use), " ",
                           size, " bytes out of bounds, at ", places_.Element(memory, address))};
    return;
  }
  if (LazyBuffer* buffer = places_.BufferAt(memory, address)) {
    error_.Update(buffer->Touch(memory.extractOffset(address), size));
    // The checks on the device show that nothing changes an input.
    if (buffer->layout().role() == v1::BUFFER_ROLE_IN) return;
  }
  if (!checks_) return;
  const RaceDetector::Change change = Track(memory, use, address, size, stored);
  if (is_private || !item_) return;
  const std::optional<RaceDetector::Access> rival =
      races_.Record({.operation = operation_,
                     .item = *item_,
                     .use = operation_->is_deliberate ? Use::kAtomic : use},
                    local, address, size, change);
  if (!rival) return;
  const bool same_group = rival->group == races_.group();
  fault_ = {
      v1::TRIAL_STATUS_DATA_RACE,
      absl::StrCat(SourceLine(*operation_->instruction), ": ", Actor(), " ", Verb(use), " ",
                   places_.Element(memory, address), ", which ",
                   same_group ? absl::StrCat("work-item ", rival->item) : "another work-group", " ",
                   Verb(rival->use), " at ", SourceLine(*rival->operation->instruction),
                   same_group ? ", with no barrier between them" : ", in the same launch")};
}

void GroupMonitor::Release(const Operation& barrier, int arrived, int all) {
  operation_ = &barrier;
  item_.reset();
  if (absl::EndsWith(barrier.callee, "barrier")) {
    stats_.set_barriers(stats_.barriers() + 1);
  }
  if (!checks_) return;
  races_.Barrier();
  if (arrived == all) return;
  fault_ = {v1::TRIAL_STATUS_DATA_RACE,
            absl::StrCat(SourceLine(*barrier.instruction), ": only ", arrived, " of the ", all,
                         " work-items of ", Actor(), " reach this barrier; all must, or none")};
}

std::string GroupMonitor::Actor() const {
  const oclgrind::Size3 id = group_->getGroupID();
  return absl::StrCat(item_ ? absl::StrCat("work-item ", *item_, " of ") : "", "work-group (", id.x,
                      ", ", id.y, ", ", id.z, ")");
}

}  // namespace hone::counter
