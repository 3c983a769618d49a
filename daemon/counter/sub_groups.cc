#include "daemon/counter/sub_groups.h"

#include <llvm/IR/Instructions.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace hone::counter {
namespace {

// One lane's call of a built-in. All lanes are at this call, so each can read the others' operands.
struct LaneCall {
  const SubGroup& wave;
  const llvm::CallInst& instruction;
  const std::string& name;
  char type;  // The mangled type of the first argument.
  oclgrind::TypedValue& result;

  bool IsActive(uint64_t lane) const { return lane < 64 && (wave.active >> lane & 1) != 0; }
  uint64_t Sources() const { return SourceLanes(wave, instruction, name); }
  oclgrind::TypedValue Argument(uint64_t lane) const {
    return wave.items[lane]->getOperand(instruction.getArgOperand(0));
  }
};

template <typename T>
void FoldAs(const LaneCall& call) {
  using Limits = std::numeric_limits<T>;
  const bool adds = absl::EndsWith(call.name, "add");
  const bool lowers = absl::EndsWith(call.name, "min");
  T folded = 0;
  if (lowers) folded = Limits::has_infinity ? Limits::infinity() : Limits::max();
  if (!lowers && !adds) folded = Limits::has_infinity ? -Limits::infinity() : Limits::min();
  for (uint64_t rest = call.Sources(); rest != 0; rest &= rest - 1) {
    T value;
    std::memcpy(&value, call.Argument(std::countr_zero(rest)).data, sizeof value);
    folded = adds ? folded + value : lowers ? std::min(folded, value) : std::max(folded, value);
  }
  std::memcpy(call.result.data, &folded, sizeof folded);
}

void Fold(const LaneCall& call) {
  // Signed sums wrap as unsigned ones do.
  const bool is_signed =
      (call.type == 'i' || call.type == 'l') && !absl::EndsWith(call.name, "add");
  if (call.type == 'f') return FoldAs<float>(call);
  if (call.type == 'd') return FoldAs<double>(call);
  if (call.result.size == 4) return is_signed ? FoldAs<int32_t>(call) : FoldAs<uint32_t>(call);
  return is_signed ? FoldAs<int64_t>(call) : FoldAs<uint64_t>(call);
}

void Exchange(const LaneCall& call) {
  const oclgrind::TypedValue value = call.Argument(std::countr_zero(call.Sources()));
  std::memcpy(call.result.data, value.data, value.size);
}

uint64_t Votes(const LaneCall& call) {
  uint64_t votes = 0;
  for (int lane = 0; lane < call.wave.max_size; ++lane) {
    if (call.IsActive(lane) && call.Argument(lane).getUInt() != 0) votes |= uint64_t{1} << lane;
  }
  return votes;
}

void Ballot(const LaneCall& call) {
  const uint64_t votes = Votes(call);
  for (unsigned k = 0; k < call.result.num; ++k)
    call.result.setUInt(k < 2 ? votes >> 32 * k : 0, k);
}

template <auto Body>
void Install(const std::string& name, SubGroup& current) {
  const auto run = [](oclgrind::WorkItem* /*item*/, const llvm::CallInst* instruction,
                      const std::string& called, const std::string& overload,
                      oclgrind::TypedValue& result, void* wave) {
    const LaneCall call{*static_cast<const SubGroup*>(wave), *instruction, called, overload[0],
                        result};
    if constexpr (std::is_void_v<decltype(Body(call))>) {
      Body(call);
    } else {
      result.setUInt(Body(call));
    }
  };
  oclgrind::workItemBuiltins[name] = oclgrind::BuiltinFunction(run, &current);
}

}  // namespace

uint64_t SourceLanes(const SubGroup& wave, const llvm::CallInst& call, const std::string& name) {
  const uint64_t lane = wave.lane;
  const uint64_t own = uint64_t{1} << lane;
  if (absl::StrContains(name, "inclusive")) return wave.active & (own | (own - 1));
  if (absl::StrContains(name, "exclusive")) return wave.active & (own - 1);
  if (!absl::StrContains(name, "broadcast") && !absl::StrContains(name, "shuffle")) {
    return wave.active;
  }
  uint64_t source = std::countr_zero(wave.active);
  if (call.arg_size() > 1) source = wave.items[lane]->getOperand(call.getArgOperand(1)).getUInt();
  if (absl::EndsWith(name, "_xor")) source ^= lane;
  if (absl::EndsWith(name, "_up")) source = lane - source;
  if (absl::EndsWith(name, "_down")) source += lane;
  return source < 64 && (wave.active >> source & 1) != 0 ? uint64_t{1} << source : own;
}

void InstallSubGroups(SubGroup& current) {
  using Call = const LaneCall&;
  Install<[](Call call) { return call.wave.items.size(); }>("get_sub_group_size", current);
  Install<[](Call call) { return call.wave.max_size; }>("get_max_sub_group_size", current);
  Install<[](Call call) { return call.wave.count; }>("get_num_sub_groups", current);
  Install<[](Call call) { return call.wave.count; }>("get_enqueued_num_sub_groups", current);
  Install<[](Call call) { return call.wave.id; }>("get_sub_group_id", current);
  Install<[](Call call) { return call.wave.lane; }>("get_sub_group_local_id", current);
  Install<[](Call) {}>("sub_group_barrier", current);
  Install<[](Call call) { return Votes(call) == call.wave.active; }>("sub_group_all", current);
  Install<[](Call call) { return Votes(call) != 0; }>("sub_group_any", current);
  Install<[](Call call) { return call.wave.lane == std::countr_zero(call.wave.active); }>(
      "sub_group_elect", current);
  Install<Ballot>("sub_group_ballot", current);
  for (const char* form : {"reduce", "scan_inclusive", "scan_exclusive", "non_uniform_reduce"}) {
    for (const char* op : {"add", "min", "max"}) {
      Install<Fold>(absl::StrCat("sub_group_", form, "_", op), current);
    }
  }
  for (const char* name :
       {"sub_group_broadcast", "sub_group_broadcast_first", "sub_group_shuffle",
        "sub_group_shuffle_xor", "sub_group_shuffle_up", "sub_group_shuffle_down",
        "intel_sub_group_shuffle", "intel_sub_group_shuffle_xor"}) {
    Install<Exchange>(name, current);
  }
}

}  // namespace hone::counter
