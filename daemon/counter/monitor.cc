#include "daemon/counter/monitor.h"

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

void Monitor::BeginGroup(const oclgrind::WorkGroup& group, int wave_size) {
  const oclgrind::Size3 size = group.getGroupSize();
  const int items = static_cast<int>(size.x * size.y * size.z);
  group_ = &group;
  stats_.Clear();
  stats_.set_wave_size(wave_size);
  stats_.set_workgroups_executed(1);
  stats_.set_sampled_workgroups(1);
  stats_.set_waves_executed((items + wave_size - 1) / wave_size);
  if (checks_) races_.BeginGroup(items, wave_size);
}

void Monitor::Issue(const Operation& operation, int wave, int lanes) {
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

void Monitor::CountAccess(bool local, Use use, int64_t size) {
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

void Monitor::Access(const oclgrind::Memory& memory, Use use, size_t address, size_t size,
                     const uint8_t* stored) {
  if (operation_ == nullptr || size == 0 || must_stop()) return;
  const bool is_private = memory.getAddressSpace() == oclgrind::AddrSpacePrivate;
  const bool local = memory.getAddressSpace() == oclgrind::AddrSpaceLocal;
  if (!is_private) CountAccess(local, use, static_cast<int64_t>(size));
  if (!memory.isAddressValid(address, size)) {
    if (!checks_) return;
    fault_ = {v1::TRIAL_STATUS_OUT_OF_BOUNDS,
              absl::StrCat(SourceLine(*operation_->instruction), ": ", Actor(), " ", Verb(use), " ",
                           size, " bytes out of bounds, at ", Place(memory, address))};
    return;
  }
  if (is_private) return;
  const auto buffer = local ? buffers_.end() : buffers_.find(memory.extractBuffer(address));
  if (buffer != buffers_.end()) {
    error_.Update(buffer->second->Touch(memory.extractOffset(address), size));
    // The checks on the device have shown that nothing changes an input.
    if (buffer->second->layout().role() == v1::BUFFER_ROLE_IN) return;
  }
  if (!checks_ || !item_) return;
  const bool rewrites = !operation_->is_deliberate && stored != nullptr &&
                        std::memcmp(stored, memory.getPointer(address), size) == 0;
  const std::optional<RaceDetector::Access> rival =
      races_.Record({.operation = operation_,
                     .item = *item_,
                     .use = operation_->is_deliberate ? Use::kAtomic : use},
                    local, address, size, rewrites);
  if (!rival) return;
  const bool same_group = rival->group == races_.group();
  fault_ = {
      v1::TRIAL_STATUS_DATA_RACE,
      absl::StrCat(SourceLine(*operation_->instruction), ": ", Actor(), " ", Verb(use), " ",
                   Place(memory, address), ", which ",
                   same_group ? absl::StrCat("work-item ", rival->item) : "another work-group", " ",
                   Verb(rival->use), " at ", SourceLine(*rival->operation->instruction),
                   same_group ? ", with no barrier between them" : ", in the same launch")};
}

void Monitor::Release(const Operation& barrier, int arrived, int all) {
  operation_ = &barrier;
  item_.reset();
  if (absl::EndsWith(CalleeName(*barrier.instruction), "barrier")) {
    stats_.set_barriers(stats_.barriers() + 1);
  }
  if (!checks_) return;
  races_.Barrier();
  if (arrived == all) return;
  fault_ = {v1::TRIAL_STATUS_DATA_RACE,
            absl::StrCat(SourceLine(*barrier.instruction), ": only ", arrived, " of the ", all,
                         " work-items of ", Actor(), " reach this barrier; all must, or none")};
}

std::string Monitor::Actor() const {
  const oclgrind::Size3 id = group_->getGroupID();
  return absl::StrCat(item_ ? absl::StrCat("work-item ", *item_, " of ") : "", "work-group (", id.x,
                      ", ", id.y, ", ", id.z, ")");
}

std::string Monitor::Place(const oclgrind::Memory& memory, size_t address) const {
  // An address before a buffer's start is far beyond the end of the one numbered before it.
  const size_t half_range = memory.extractOffset(~size_t{0}) / 2 + 1;
  const size_t start = address + half_range - memory.extractOffset(address + half_range);
  const auto offset = static_cast<int64_t>(address - start);
  const auto buffer = buffers_.find(memory.extractBuffer(start));
  if (memory.getAddressSpace() == oclgrind::AddrSpaceGlobal && buffer != buffers_.end()) {
    const v1::Buffer& layout = buffer->second->layout();
    return absl::StrCat(layout.name(), "[", offset / ElementOf(layout.type()).size_bytes, "]");
  }
  return absl::StrCat("byte ", offset, " of a ",
                      oclgrind::getAddressSpaceName(memory.getAddressSpace()), " variable");
}

}  // namespace hone::counter
