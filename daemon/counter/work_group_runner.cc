#include "daemon/counter/work_group_runner.h"

#include <llvm/IR/Instructions.h>

#include <bit>
#include <ctime>

namespace hone::counter {
namespace {

// Waves take turns, so that a wave that spins while waiting for another can finish.
constexpr int kStepsInTurn = 256;

}  // namespace

absl::Duration ProcessorTime() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return absl::DurationFromTimespec(time);
}

const llvm::Instruction* WorkGroupRunner::Wave::NextOf(LaneMask lanes) const {
  return items[std::countr_zero(lanes)]->getCurrentInstruction();
}

WorkGroupRunner::LaneMask WorkGroupRunner::Wave::TogetherWithFirst(LaneMask lanes) const {
  const llvm::Instruction* const first = NextOf(lanes);
  LaneMask together = 0;
  for (LaneMask rest = lanes; rest != 0; rest &= rest - 1) {
    if (NextOf(rest) == first) together |= rest & -rest;
  }
  return together;
}

void WorkGroupRunner::Wave::Split(LaneMask lanes, const llvm::Instruction* join) {
  for (; lanes != 0; lanes &= ~paths.back().lanes)
    paths.push_back({TogetherWithFirst(lanes), join});
}

WorkGroupRunner::WorkGroupRunner(const oclgrind::KernelInvocation& launch, int64_t index,
                                 int wave_size, const InstructionInfos& infos, SubGroup& current,
                                 GroupMonitor& monitor)
    : kernel_(*launch.getKernel()),
      group_(&launch, oclgrind::Size3(index, launch.getNumGroups()), launch.getLocalSize()),
      global_memory_(*launch.getContext()->getGlobalMemory()),
      wave_size_(wave_size),
      infos_(infos),
      current_(current),
      monitor_(monitor) {
  const oclgrind::Size3 size = launch.getLocalSize();
  for (size_t k = 0; k < size.x * size.y * size.z; ++k) {
    items_.push_back(group_.getWorkItem(oclgrind::Size3(k, size)));
  }
  for (size_t first = 0; first < items_.size(); first += wave_size) {
    Wave wave{.id = static_cast<int>(waves_.size()),
              .items = absl::MakeConstSpan(items_).subspan(first, wave_size)};
    wave.live = ~LaneMask{0} >> (64 - wave.items.size());
    wave.paths.push_back({wave.live, nullptr});
    waves_.push_back(std::move(wave));
  }
}

bool WorkGroupRunner::Run(absl::Duration deadline) {
  monitor_.BeginGroup(kernel_, group_, wave_size_);
  while (!monitor_.must_stop() && ProcessorTime() <= deadline) {
    bool busy = false;
    for (Wave& wave : waves_) {
      int steps = 0;
      while (steps < kStepsInTurn && !monitor_.must_stop() && Step(wave)) ++steps;
      busy = busy || steps == kStepsInTurn;
    }
    if (busy || monitor_.must_stop()) continue;
    if (barrier_ == nullptr) return true;
    ReleaseBarrier();
  }
  monitor_.AbandonGroup();
  return false;
}

// Executes the wave's next instruction. False if every lane has ended or waits at a barrier, or if
// the work-group must stop.
bool WorkGroupRunner::Step(Wave& wave) {
  while (!wave.paths.empty()) {
    const Path path = wave.paths.back();
    const LaneMask lanes = path.lanes & wave.live & ~wave.at_barrier & ~wave.at_collective;
    if (lanes == 0 || wave.NextOf(lanes) == path.join) {
      wave.paths.pop_back();
      continue;
    }
    const auto found = infos_.find(wave.NextOf(lanes));
    if (found == infos_.end()) {
      throw oclgrind::FatalError("it calls a function that cannot be inlined", "", 0);
    }
    const InstructionInfo& info = found->second;
    if (info.kind == InstructionInfo::Kind::kWave && lanes != wave.live) {
      wave.at_collective |= lanes;
      continue;
    }
    Execute(wave, info, lanes);
    if (monitor_.must_stop()) return false;
    if (info.is_branch && wave.TogetherWithFirst(lanes) != lanes) {
      monitor_.Diverge();
      if (info.join == path.join) wave.paths.pop_back();
      wave.Split(lanes, info.join);
    }
    return true;
  }
  if (wave.at_collective == 0) return false;
  const LaneMask lanes = wave.TogetherWithFirst(wave.at_collective);
  wave.at_collective &= ~lanes;
  Execute(wave, infos_.at(wave.NextOf(lanes)), lanes);
  wave.paths.push_back({lanes, nullptr});
  return true;
}

void WorkGroupRunner::Execute(Wave& wave, const InstructionInfo& info, LaneMask lanes) {
  monitor_.Issue(info, wave.id, std::popcount(lanes));
  current_ = {wave.items, lanes, 0, wave.id, static_cast<int>(waves_.size()), wave_size_};
  for (LaneMask rest = lanes; rest != 0 && !monitor_.must_stop(); rest &= rest - 1) {
    current_.lane = std::countr_zero(rest);
    oclgrind::WorkItem& item = *wave.items[current_.lane];
    monitor_.BeforeStep(current_);
    if (monitor_.must_stop()) return;
    if (info.kind == InstructionInfo::Kind::kAtomic) ReportAtomic(item, *info.instruction);
    const oclgrind::WorkItem::State state = item.step();
    monitor_.AfterStep(current_);
    if (state == oclgrind::WorkItem::FINISHED) wave.live &= ~(rest & -rest);
    if (state != oclgrind::WorkItem::BARRIER) continue;
    wave.at_barrier |= rest & -rest;
    if (barrier_ == nullptr) barrier_ = &info;
    if (barrier_ == &info) ++arrived_;
  }
}

// Tells the monitor of an atomic, for which Oclgrind calls neither memoryLoad nor memoryStore.
void WorkGroupRunner::ReportAtomic(const oclgrind::WorkItem& item, const llvm::Instruction& call) {
  const llvm::Value* pointer = call.getOperand(0);
  const bool local = pointer->getType()->getPointerAddressSpace() == oclgrind::AddrSpaceLocal;
  monitor_.Access(local ? *group_.getLocalMemory() : global_memory_, AccessKind::kAtomic,
                  item.getOperand(pointer).getPointer(), oclgrind::getTypeSize(call.getType()));
}

void WorkGroupRunner::ReleaseBarrier() {
  monitor_.Release(*std::exchange(barrier_, nullptr), std::exchange(arrived_, 0),
                   static_cast<int>(items_.size()));
  group_.clearBarrier();
  for (Wave& wave : waves_) wave.Split(std::exchange(wave.at_barrier, 0), nullptr);
}

}  // namespace hone::counter
