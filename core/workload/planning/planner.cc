#include "core/workload/planning/planner.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "core/base/workload_limits.h"
#include "core/expr/numbers.h"
#include "core/workload/data/record.h"

namespace hone {
namespace {

// This is far more than any device holds, and small enough that sums of sizes cannot overflow.
constexpr int64_t kMaxBufferBytes = int64_t{1} << 50;

absl::StatusOr<v1::Scalar> PlanScalar(v1::ElementType type, const Formula& formula,
                                      const expr::List& slots) {
  HONE_ASSIGN_OR_RETURN(const expr::Value value, formula.Evaluate(slots));
  if (!value.is_number()) return formula.Error("is ", value.KindName(), ", not a number");
  const Element& element = ElementOf(type);
  v1::Scalar scalar;
  scalar.set_type(type);
  if (element.is_float()) {
    scalar.set_real(value.as_double());
    return scalar;
  }
  int64_t integer = value.is_int() ? value.as_int() : 0;
  if ((value.is_float() && !expr::Truncate(value.as_double(), integer)) ||
      !element.Holds(integer)) {
    return formula.Error("is ", value.Text(), ", which overflows ", element.name);
  }
  scalar.set_integer(integer);
  return scalar;
}

// Sets the `factor` and the `base` of a v1::Offset or a v1::StoredCount.
template <typename Message>
absl::Status PlanLinear(const Linear& linear, const expr::List& slots, Message& message) {
  HONE_ASSIGN_OR_RETURN(const int64_t base, linear.at_zero.Count(slots, -kMaxBufferBytes));
  HONE_ASSIGN_OR_RETURN(const int64_t at_one, linear.at_one.Count(slots, -kMaxBufferBytes));
  if (std::max(base, at_one) > kMaxBufferBytes) return linear.at_one.Error("is too large");
  message.set_base(base);
  message.set_factor(at_one - base);
  return absl::OkStatus();
}

absl::StatusOr<v1::StoredCount> PlanCount(const CountSpec& spec, const expr::List& slots) {
  v1::StoredCount count;
  count.set_buffer(spec.buffer);
  HONE_ASSIGN_OR_RETURN(const int64_t index, spec.index.Count(slots, 0));
  count.set_index(index);
  HONE_RETURN_IF_ERROR(PlanLinear(spec.value, slots, count));
  return count;
}

// Fails if a count's index lies outside its buffer, which is one of `specs`.
absl::Status CheckIndex(const std::optional<CountSpec>& count, const std::vector<BufferSpec>& specs,
                        const expr::List& slots) {
  if (!count) return absl::OkStatus();
  HONE_ASSIGN_OR_RETURN(
      const v1::Buffer holder,
      PlanBuffer(*std::ranges::find(specs, count->buffer, &BufferSpec::name), slots));
  HONE_ASSIGN_OR_RETURN(const int64_t index, count->index.Count(slots, 0));
  if (index < ElementCount(holder)) return absl::OkStatus();
  return count->index.Error("is ", index, " but ", holder.name(), " has ", ElementCount(holder),
                            " elements");
}

absl::StatusOr<v1::Packed> PlanPacked(const ArgumentSpec& spec, const expr::List& slots) {
  v1::Packed packed;
  packed.set_type(spec.record.name());
  packed.mutable_data()->resize(spec.record.size_bytes());
  const std::span bytes = std::as_writable_bytes(std::span(*packed.mutable_data()));
  auto member = spec.members.begin();
  for (const v1::Field& field : spec.record.fields()) {
    for (int64_t k = 0; k < field.count(); ++k) {
      HONE_ASSIGN_OR_RETURN(const v1::Scalar scalar, PlanScalar(field.type(), *member++, slots));
      EncodeScalar(scalar, &bytes[field.offset_bytes() + k * ElementOf(field.type()).size_bytes]);
    }
  }
  return packed;
}

absl::StatusOr<std::string> ChooseBuffer(const ArgumentSpec& spec, const expr::List& slots) {
  for (const ArgumentSpec::Choice& choice : spec.choices) {
    HONE_ASSIGN_OR_RETURN(const expr::Value holds, choice.test.Evaluate(slots));
    if (holds.Truth()) return choice.buffer;
  }
  return spec.name;
}

absl::Status PlanExtents(const std::vector<Formula>& formulas, const expr::List& slots,
                         google::protobuf::RepeatedField<int64_t>& extents) {
  for (const Formula& formula : formulas) {
    HONE_ASSIGN_OR_RETURN(*extents.Add(), formula.Count(slots, 1));
  }
  return absl::OkStatus();
}

absl::Status PlanTensorMap(const ArgumentSpec& spec, const expr::List& slots, v1::TensorMap& map) {
  map.set_buffer(spec.name);
  HONE_ASSIGN_OR_RETURN(const int64_t swizzle_bytes, spec.value.Count(slots, 0));
  map.set_swizzle_bytes(swizzle_bytes);
  HONE_RETURN_IF_ERROR(PlanExtents(spec.shape, slots, *map.mutable_shape()));
  return PlanExtents(spec.box, slots, *map.mutable_box());
}

absl::Status PlanArgument(const ArgumentSpec& spec, const expr::List& slots,
                          v1::Argument& planned) {
  using Kind = ArgumentSpec::Kind;
  if (spec.kind == Kind::kBuffer) {
    HONE_ASSIGN_OR_RETURN(const std::string buffer, ChooseBuffer(spec, slots));
    buffer.empty() ? planned.set_null_pointer(true) : planned.set_buffer(buffer);
  } else if (spec.kind == Kind::kLocal) {
    HONE_ASSIGN_OR_RETURN(const int64_t bytes, spec.value.Count(slots, 1));
    planned.set_local_bytes(bytes);
  } else if (spec.kind == Kind::kScalar) {
    HONE_ASSIGN_OR_RETURN(*planned.mutable_scalar(), PlanScalar(spec.type, spec.value, slots));
  } else if (spec.kind == Kind::kCallersScalar) {
    planned.set_callers_scalar(spec.name);
  } else if (spec.kind == Kind::kPacked) {
    HONE_ASSIGN_OR_RETURN(*planned.mutable_packed(), PlanPacked(spec, slots));
  } else if (spec.kind == Kind::kSampler) {
    *planned.mutable_sampler() = spec.sampler;
  } else if (spec.kind == Kind::kSymbol) {
    planned.mutable_symbol()->set_name(spec.symbol);
    planned.mutable_symbol()->set_buffer(spec.name);
  } else if (spec.kind == Kind::kTensorMap) {
    return PlanTensorMap(spec, slots, *planned.mutable_tensor_map());
  } else {
    planned.mutable_offset()->set_buffer(spec.name);
    planned.mutable_offset()->set_type(spec.type);
    HONE_RETURN_IF_ERROR(PlanScalar(spec.type, spec.offset.at_zero, slots).status());
    return PlanLinear(spec.offset, slots, *planned.mutable_offset());
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::Launch> PlanLaunch(const LaunchSpec& spec, const expr::List& slots) {
  v1::Launch launch;
  launch.set_kernel(spec.kernel);
  HONE_RETURN_IF_ERROR(PlanExtents(spec.cluster, slots, *launch.mutable_cluster_size()));
  int64_t work_items = 1;
  for (size_t d = 0; d < spec.global.size(); ++d) {
    HONE_ASSIGN_OR_RETURN(int64_t global, spec.global[d].Count(slots, 0));
    int64_t local = 1;
    if (!spec.local.empty()) {
      HONE_ASSIGN_OR_RETURN(local, spec.local[d].Count(slots, 1));
      launch.add_local_size(local);
    }
    int64_t unit = local;  // The launch has whole work-groups, and whole clusters.
    if ((!spec.cluster.empty() &&
         __builtin_mul_overflow(local, launch.cluster_size(static_cast<int>(d)), &unit)) ||
        !expr::Apply(expr::Op::kRoundUp, global, unit, global) ||
        __builtin_mul_overflow(work_items, global, &work_items)) {
      return spec.global[d].Error("makes the number of work-items overflow 64 bits");
    }
    launch.add_global_size(global);
  }
  for (const ArgumentSpec& argument : spec.arguments) {
    HONE_RETURN_IF_ERROR(PlanArgument(argument, slots, *launch.add_arguments()));
  }
  return launch;
}

absl::Status PlanLaunches(const std::vector<LaunchSpec>& specs, const expr::List& slots,
                          google::protobuf::RepeatedPtrField<v1::Launch>& launches) {
  const auto add = [&](const LaunchSpec& spec, const expr::List& values, int step) {
    HONE_ASSIGN_OR_RETURN(v1::Launch launch, PlanLaunch(spec, values));
    launch.set_step(step);
    if (std::ranges::count(launch.global_size(), 0) == 0) launches.Add(std::move(launch));
    return absl::OkStatus();
  };
  int64_t total = std::ssize(specs);
  for (const LaunchSpec& spec : specs) {
    if (!spec.repeat) {
      HONE_RETURN_IF_ERROR(add(spec, slots, 0));
      continue;
    }
    HONE_ASSIGN_OR_RETURN(const int64_t count, spec.repeat->Count(slots, 0));
    if (count > kMaxLaunches || (total += count - 1) > kMaxLaunches) {
      return spec.repeat->Error("is ", count, ", but a run has at most ", kMaxLaunches,
                                " launches");
    }
    expr::List with_step = slots;
    with_step.emplace_back();
    for (int step = 0; step < count; ++step) {
      with_step.back() = expr::Value(step);
      HONE_RETURN_IF_ERROR(add(spec, with_step, step));
    }
  }
  return absl::OkStatus();
}

// Names all that the strategy uses at any sizes, so that one build serves them all.
void NameEntryPoints(const Strategy& strategy, v1::Plan& plan) {
  std::set<std::string> kernels;
  std::set<std::string> symbols;
  for (const auto* launches : {&strategy.prepare, &strategy.launches}) {
    for (const LaunchSpec& launch : *launches) {
      kernels.insert(launch.kernel);
      for (const ArgumentSpec& argument : launch.arguments) {
        if (!argument.symbol.empty()) symbols.insert(argument.symbol);
      }
    }
  }
  plan.mutable_kernels()->Assign(kernels.begin(), kernels.end());
  plan.mutable_symbols()->Assign(symbols.begin(), symbols.end());
}

bool NeedsVersionOne(const v1::Plan& plan) {
  const auto has_new_argument = [](const v1::Launch& launch) {
    return std::ranges::any_of(launch.arguments(), [](const v1::Argument& argument) {
      return argument.kind_case() > v1::Argument::kScalar;
    });
  };
  const auto in_band = [&](const v1::Band& band) {
    return std::ranges::any_of(band.launches(), has_new_argument);
  };
  return !plan.scalars().empty() || !plan.prepared().empty() ||
         std::ranges::any_of(plan.buffers(), &v1::Buffer::has_image) ||
         std::ranges::any_of(plan.launches(), has_new_argument) ||
         std::ranges::any_of(plan.bands(), in_band);
}

int VersionOf(const v1::Plan& plan) {
  if (!plan.target().empty()) return 3;
  if (plan.language() != v1::LANGUAGE_UNSPECIFIED) return 2;
  return NeedsVersionOne(plan) ? 1 : 0;
}

}  // namespace

absl::StatusOr<v1::Buffer> PlanBuffer(const BufferSpec& spec, const expr::List& slots) {
  v1::Buffer buffer = spec.traits;
  buffer.set_name(spec.name);
  buffer.set_type(spec.type);
  buffer.set_role(buffer.partial() ? v1::BUFFER_ROLE_INOUT : spec.role);
  int64_t size_bytes = ElementOf(spec.type).size_bytes;
  for (const Formula& formula : spec.shape) {
    HONE_ASSIGN_OR_RETURN(const int64_t extent, formula.Count(slots, 1));
    if (__builtin_mul_overflow(size_bytes, extent, &size_bytes) || size_bytes > kMaxBufferBytes) {
      return Invalid(spec.where, ": at these sizes buffer ", spec.name,
                     " overflows: it is larger than any device's memory");
    }
    buffer.add_shape(extent);
  }
  buffer.set_size_bytes(size_bytes);
  if (spec.first_extent) {
    HONE_ASSIGN_OR_RETURN(*buffer.mutable_first_extent(), PlanCount(*spec.first_extent, slots));
  }
  return buffer;
}

absl::StatusOr<worker::BufferSetup> PlanSetup(const BufferSpec& spec, const expr::List& slots,
                                              bool is_uploaded) {
  worker::BufferSetup setup;
  HONE_ASSIGN_OR_RETURN(*setup.mutable_buffer(), PlanBuffer(spec, slots));
  double rtol = ElementOf(spec.type).default_rtol;
  if (spec.rtol) {
    HONE_ASSIGN_OR_RETURN(rtol, spec.rtol->Amount(slots));
  }
  setup.set_rtol(rtol);
  setup.set_states_rtol(spec.rtol.has_value());
  if (spec.atol) {
    HONE_ASSIGN_OR_RETURN(const double atol, spec.atol->Amount(slots));
    setup.set_atol(atol);
  }
  setup.set_has_expected(spec.is_output() && !spec.lacks_expected());
  setup.set_is_uncompared(spec.callers_check > CallersCheck::kAnswer);
  setup.set_any_order(spec.any_order);
  if (spec.valid) {
    HONE_ASSIGN_OR_RETURN(*setup.mutable_valid(), PlanCount(*spec.valid, slots));
  }
  if (is_uploaded || spec.fills.empty()) return setup;
  for (const Formula& fill : spec.fills) setup.add_fills(fill.expression.text());
  for (const Formula& fill : spec.stated_fills) setup.add_stated_fills(fill.expression.text());
  setup.set_fill_where(spec.fills[0].where);
  return setup;
}

absl::Status MatchData(const BufferSpec& spec, const DataFile& data, const expr::List& slots) {
  HONE_ASSIGN_OR_RETURN(const v1::Buffer buffer, PlanBuffer(spec, slots));
  std::vector<int64_t> shape(buffer.shape().begin(), buffer.shape().end());
  std::vector<int64_t> found = data.array.shape;
  std::erase(found, 1);
  std::erase(shape, 1);
  if (found == shape) return absl::OkStatus();
  return Invalid(spec.where, ": ", data.path, " has the shape [",
                 absl::StrJoin(data.array.shape, ", "), "] but buffer ", spec.name, " has [",
                 absl::StrJoin(buffer.shape(), ", "),
                 "] at these sizes; data from a file is never resized");
}

absl::Status MatchData(const Workload& workload, const Dataset* dataset, const expr::List& slots) {
  for (size_t k = 0; k < workload.buffers.size(); ++k) {
    const BufferSpec& spec = workload.buffers[k];
    if (const DataFile* file = InputFile(workload, dataset, k)) {
      HONE_RETURN_IF_ERROR(MatchData(spec, *file, slots));
    } else if (spec.is_input() && spec.fills.empty() && !workload.caller) {
      return Invalid("no dataset of ", workload.name, " has these sizes, and buffer ", spec.name,
                     " has no fill; it has the datasets ",
                     absl::StrJoin(NamesOf(workload.datasets), ", "));
    }
    if (spec.expected) HONE_RETURN_IF_ERROR(MatchData(spec, *spec.expected, slots));
  }
  return absl::OkStatus();
}

std::vector<int64_t> BufferBytes(const Workload& workload, const expr::List& slots) {
  std::vector<int64_t> all;
  all.reserve(workload.buffers.size());
  for (const BufferSpec& spec : workload.buffers) {
    int64_t& bytes = all.emplace_back(ElementOf(spec.type).size_bytes);
    for (const Formula& formula : spec.shape) {
      const absl::StatusOr<int64_t> extent = formula.Count(slots, 1);
      if (!extent.ok() || __builtin_mul_overflow(bytes, *extent, &bytes)) return {};
    }
  }
  return all;
}

absl::StatusOr<v1::Plan> PlanStrategy(const Strategy& strategy, const expr::List& slots) {
  v1::Plan plan;
  // Macros go in the source, not in the options, where drivers differ over spaces and quotes.
  size_t slot = slots.size() - strategy.parameters.size();
  for (const ParameterSpec& parameter : strategy.parameters) {
    absl::StrAppend(plan.mutable_source(), "#define ", parameter.name, " ", slots[slot++].Text(),
                    "\n");
  }
  HONE_ASSIGN_OR_RETURN(const std::string* source, SourceOf(strategy, slots));
  plan.mutable_source()->append(*source);
  plan.set_build_options(strategy.options);
  plan.set_target(strategy.target);
  if (strategy.language != v1::LANGUAGE_OPENCL) plan.set_language(strategy.language);
  if (LanguageOf(strategy.language).is_cpp) NameEntryPoints(strategy, plan);
  for (const BufferSpec& spec : strategy.scratch) {
    HONE_ASSIGN_OR_RETURN(*plan.add_scratch(), PlanBuffer(spec, slots));
  }
  for (const BufferSpec& spec : strategy.prepared) {
    HONE_ASSIGN_OR_RETURN(*plan.add_prepared(), PlanBuffer(spec, slots));
    HONE_RETURN_IF_ERROR(CheckIndex(spec.first_extent, strategy.prepared, slots));
  }
  HONE_RETURN_IF_ERROR(PlanLaunches(strategy.prepare, slots, *plan.mutable_prepare()));
  HONE_RETURN_IF_ERROR(PlanLaunches(strategy.launches, slots, *plan.mutable_launches()));
  if (plan.launches().empty()) {
    if (const std::optional<Formula>& repeat = strategy.launches[0].repeat;
        repeat && !repeat->Count(slots, 1).ok()) {
      return repeat->Error("repeats the launch 0 times, which leaves nothing to run");
    }
    return strategy.launches[0].global[0].Error("leaves no launch with any work-items");
  }
  return plan;
}

absl::Status CompletePlan(const Workload& workload, const expr::List& slots, v1::Plan& plan) {
  for (const BufferSpec& spec : workload.buffers) {
    HONE_ASSIGN_OR_RETURN(*plan.add_buffers(), PlanBuffer(spec, slots));
    HONE_RETURN_IF_ERROR(CheckIndex(spec.valid, workload.buffers, slots));
  }
  for (const BufferSpec& spec : workload.scalars) {
    HONE_ASSIGN_OR_RETURN(*plan.add_scalars(), PlanBuffer(spec, slots));
  }
  plan.set_version(VersionOf(plan));
  return absl::OkStatus();
}

int WrittenLaunchCount(const v1::Plan& plan) {
  return static_cast<int>(
      std::max<int64_t>(1, std::ranges::count(plan.launches(), 0, &v1::Launch::step)) +
      std::ranges::count(plan.prepare(), 0, &v1::Launch::step));
}

int64_t ValueOf(const v1::StoredCount& count, const Element& element, const std::byte* stored) {
  double number = 0;
  element.Decode(stored, {&number, 1});
  const double value =
      number * static_cast<double>(count.factor()) + static_cast<double>(count.base());
  return std::abs(value) < 0x1p53 ? static_cast<int64_t>(value) : INT64_MAX;
}

absl::StatusOr<v1::Buffer> WithFirstExtent(v1::Buffer buffer, int64_t extent) {
  if (extent < 0 || extent > kMaxBufferBytes / buffer.size_bytes()) {
    return Invalid(buffer.first_extent().buffer(), "[", buffer.first_extent().index(),
                   "] gives prepared buffer ", buffer.name(), " an extent of ", extent,
                   "; was that count written?");
  }
  buffer.set_shape(0, std::max<int64_t>(extent, 1));
  buffer.set_size_bytes(buffer.size_bytes() * buffer.shape(0));
  buffer.clear_first_extent();
  return buffer;
}

}  // namespace hone
