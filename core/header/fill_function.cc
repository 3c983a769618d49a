#include "core/header/fill_function.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/status.h"
#include "core/base/workload_limits.h"
#include "core/header/launch_writer.h"
#include "core/header/translator.h"
#include "core/workload/data/element.h"
#include "core/workload/data/image_format.h"
#include "core/workload/planning/planner.h"

namespace hone::header {
namespace {

using absl::StrCat;
using absl::StrFormat;

KnownValues KnownAt(const Sizes& sizes, const v1::Device* device) {
  KnownValues known{.slots = FixedValues(sizes, device != nullptr ? *device : v1::Device()),
                    .runtime_size_count = static_cast<int>(sizes.size()),
                    .has_device = device != nullptr,
                    .size_count = static_cast<int>(sizes.size())};
  known.first_size = static_cast<int>(known.slots.size()) - known.runtime_size_count;
  return known;
}

const char* RoleName(const BufferSpec& buffer) {
  if (buffer.role == v1::BUFFER_ROLE_PREPARED) return "PREPARED";
  if (buffer.is_input() || buffer.traits.partial()) return buffer.is_output() ? "INOUT" : "IN";
  return buffer.is_output() ? "OUT" : "SCRATCH";
}

// Writes one function. The manifest's names go through `definitions`, since they may be long.
class FillWriter {
 public:
  FillWriter(const Workload& workload, const KnownValues& known, Definitions& definitions)
      : workload_(workload), known_(known), definitions_(definitions), code_(known) {}

  void RequireSizes(const Sizes& sizes) {
    int k = 0;
    for (const auto& [name, value] : sizes)
      code_.Add(StrFormat("if (s[%d] != %d) return @_NO_PLAN;", k++, value));
  }

  void RequireValid(const Strategy& strategy) {
    size_t slot = known_.slots.size() - strategy.parameters.size();
    for (const ParameterSpec& parameter : strategy.parameters) {
      if (const auto* list = std::get_if<Formula>(&parameter.values))
        code_.RequireListed(known_.slots[slot], *list);
      ++slot;
    }
    for (const Formula& constraint : strategy.constraints) code_.Require(constraint);
  }

  // Without a strategy, the function only checks the sizes. A `binary` takes the source's place.
  void Plan(const Strategy* strategy, const Params& params, const v1::Binary* binary = nullptr) {
    code_.Add("int ok = 1;");
    Buffers(workload_.buffers, "buffers", "buffer_count");
    if (strategy == nullptr) {
      for (const BufferSpec& buffer : workload_.buffers) {
        if (buffer.file) MatchData(buffer, *buffer.file);
        if (buffer.expected) MatchData(buffer, *buffer.expected);
      }
      return code_.Add("return ok ? @_NO_PLAN : @_BAD_SIZES;");
    }
    Buffers(workload_.scalars, "scalars", "scalar_count");
    Buffers(strategy->scratch, "scratch", "scratch_count");
    Buffers(strategy->prepared, "prepared", "prepared_count");
    code_.Add("$_launch* launch = NULL;");
    code_.Add("int64_t room = 0;");
    code_.Add("(void)launch, (void)room;");
    Launches(*strategy, strategy->prepare);
    code_.Add("plan->prepare_count = plan->launch_count;");
    Launches(*strategy, strategy->launches);
    if (obstacle().empty()) Texts(*strategy, params, binary);  // Unused texts cause warnings.
    code_.Add("return ok && plan->launch_count > plan->prepare_count ? @_OK : @_BAD_SIZES;");
  }

  const std::string& obstacle() const {
    return code_.obstacle().empty() ? step_obstacle_ : code_.obstacle();
  }

  std::string Define(const std::string& comment = "") {
    return definitions_.Function((comment.empty() ? "" : StrCat("  // ", comment, "\n")) +
                                 code_.Body());
  }

 private:
  void Buffers(const std::vector<BufferSpec>& buffers, const char* array, const char* count) {
    for (size_t k = 0; k < buffers.size(); ++k) {
      const std::string target = StrFormat("&plan->%s[%d]", array, k);
      const Element& element = ElementOf(buffers[k].type);
      code_.Add(StrFormat("$_impl_buffer(%s, %s, \"%s\", %d, @_ROLE_%s);", target,
                          definitions_.String(buffers[k].name), element.name, element.size_bytes,
                          RoleName(buffers[k])));
      for (const Formula& extent : buffers[k].shape) WriteCheck("extent", target, {&extent}, code_);
      Traits(buffers[k], StrFormat("plan->%s[%d]", array, k), buffers);
    }
    if (!buffers.empty()) code_.Add(StrFormat("plan->%s = %d;", count, buffers.size()));
  }

  void Traits(const BufferSpec& buffer, const std::string& target,
              const std::vector<BufferSpec>& holders) {
    const auto set = [&](const char* member, int64_t value) {
      if (value != 0) code_.Add(StrFormat("%s.%s = %d;", target, member, value));
    };
    set("element_bytes", buffer.traits.record().size_bytes());
    set("constant", buffer.traits.constant() ? 1 : 0);
    set("takes_offset", buffer.traits.takes_offset() ? 1 : 0);
    set("partial", buffer.traits.partial() ? 1 : 0);
    if (const std::optional<CountSpec>& count = buffer.first_extent) {
      const auto holder = std::ranges::find(holders, count->buffer, &BufferSpec::name);
      WriteCheck("counted", StrCat("&", target, ", ", holder - holders.begin()),
                 {&count->index, &count->value.at_zero, &count->value.at_one}, code_);
    }
    if (!buffer.traits.has_image()) return;
    v1::Buffer layout = buffer.traits;
    layout.set_type(buffer.type);
    layout.mutable_shape()->Resize(static_cast<int>(buffer.shape.size()), 1);
    set("image_format[0]", ImageFormatOf(layout).channel_order);
    set("image_format[1]", ImageFormatOf(layout).channel_type);
    const size_t dimensions = buffer.shape.size() - (layout.has_record() ? 1 : 0);
    for (size_t d = 0; d < dimensions; ++d) {
      WriteCheck("image_extent", StrCat("&", target, ", ", d), {&buffer.shape[dimensions - 1 - d]},
                 code_);
    }
  }

  void MatchData(const BufferSpec& buffer, const DataFile& data) {
    std::vector<int64_t> shape = data.array.shape;
    std::erase(shape, 1);
    shape.push_back(0);
    const std::string rest = StrCat("rest", data_count_++);
    code_.Add(
        StrFormat("static const int64_t %s_of_shape[] = {%s};", rest, absl::StrJoin(shape, ", ")));
    code_.Add(StrFormat("const int64_t* %s = %s_of_shape;", rest, rest));
    for (const Formula& extent : buffer.shape) {
      code_.Add(StrFormat("%s = $_impl_match(%s, %s);", rest, rest, code_.Value(extent)));
    }
    code_.Add(StrFormat("if (%s == NULL || *%s != 0) return @_FIXED_SHAPE;", rest, rest));
  }

  void Launches(const Strategy& strategy, const std::vector<LaunchSpec>& launches) {
    if (std::ranges::any_of(launches,
                            [](const LaunchSpec& launch) { return launch.repeat.has_value(); })) {
      code_.Add(StrCat("room = ", kMaxLaunches - std::ssize(launches), ";"));
    }
    for (const LaunchSpec& launch : launches) {
      if (!launch.repeat) {
        code_.Add("launch = &plan->launches[plan->launch_count];");
        WriteLaunch(workload_, strategy, launch, definitions_, code_);
        code_.Add("ok &= $_impl_end_launch(plan, launch);");
        continue;
      }
      Translator step(known_);
      step.Add("int ok = 1;");
      WriteLaunch(workload_, strategy, launch, definitions_, step);
      step.Add("return $_impl_end_step(launch, ok);");
      if (step_obstacle_.empty()) step_obstacle_ = step.obstacle();
      if (!obstacle().empty()) return;
      WriteCheck("repeat",
                 StrFormat("plan, s, %d, %s, &room", known_.size_count,
                           definitions_.StepFunction(step.Body())),
                 {&*launch.repeat}, code_);
    }
  }

  void Source(const Strategy& strategy, const Params& params) {
    std::string macros;
    for (const ParameterSpec& parameter : strategy.parameters) {
      absl::StrAppend(&macros, "#define ", parameter.name, " ", params.at(parameter.name), "\n");
    }
    std::vector<std::string> pieces =
        definitions_.Pieces(*SourceOf(strategy, known_.slots).value());
    if (!macros.empty() || pieces.empty())
      pieces.insert(pieces.begin(), definitions_.String(macros));
    code_.Add(StrCat("static const char* source[] = {", absl::StrJoin(pieces, ",\n    "), "};"));
    code_.Add("plan->source = source;");
    code_.Add(StrCat("plan->source_count = ", pieces.size(), ";"));
  }

  void Texts(const Strategy& strategy, const Params& params, const v1::Binary* binary) {
    if (binary == nullptr) {
      Source(strategy, params);
    } else {
      code_.Add(StrCat("plan->binary = ", definitions_.Bytes(binary->code()), ";"));
      code_.Add(StrCat("plan->binary_bytes = ", binary->code().size(), ";"));
    }
    code_.Add(StrCat("plan->build_options = ", definitions_.String(strategy.options), ";"));
    code_.Add(StrCat("plan->strategy = ", definitions_.String(strategy.name), ";"));
    code_.Add(StrCat("plan->params = ",
                     definitions_.String(absl::StrJoin(params, " ", absl::PairFormatter("="))),
                     ";"));
  }

  const Workload& workload_;
  const KnownValues& known_;
  Definitions& definitions_;
  Translator code_;
  int data_count_ = 0;
  std::string step_obstacle_;
};

// Finds the winner's value in the parameter's list, since the text alone does not tell 4 from '4'.
absl::StatusOr<expr::Value> ListedValue(const ParameterSpec& parameter, const Params& params,
                                        const expr::List& slots) {
  const auto text = params.find(parameter.name);
  expr::Value computed{expr::List()};
  if (const auto* formula = std::get_if<Formula>(&parameter.values)) {
    HONE_ASSIGN_OR_RETURN(computed, formula->Evaluate(slots));
  }
  const auto* written = std::get_if<expr::List>(&parameter.values);
  if (text != params.end() && computed.is_list()) {
    for (const expr::Value& value : written != nullptr ? *written : computed.as_list()) {
      if (value.Text() == text->second) return value;
    }
  }
  return Invalid(parameter.where, ": the winner has none of the values of ", parameter.name);
}

}  // namespace

absl::StatusOr<std::string> DefineWinner(const ExportedStudy& winner, Definitions& definitions) {
  const Workload& workload = *winner.workload;
  const auto strategy = std::ranges::find(workload.strategies, winner.strategy, &Strategy::name);
  if (strategy == workload.strategies.end() ||
      strategy->parameters.size() != winner.params.size()) {
    return Invalid("no strategy \"", winner.strategy, "\" has the winner's parameters");
  }
  KnownValues known = KnownAt(winner.sizes, &winner.device);
  for (const ParameterSpec& parameter : strategy->parameters) {
    HONE_ASSIGN_OR_RETURN(expr::Value value, ListedValue(parameter, winner.params, known.slots));
    known.slots.push_back(std::move(value));
  }
  for (const Formula& constraint : strategy->constraints) {
    HONE_ASSIGN_OR_RETURN(const expr::Value holds, constraint.Evaluate(known.slots));
    if (!holds.Truth()) return constraint.Error("rules out the winner");
  }
  HONE_ASSIGN_OR_RETURN(const v1::Plan plan, PlanStrategy(*strategy, known.slots));
  std::shared_ptr<const v1::Binary> binary;
  if (NeedsBinary(plan)) {
    if (!winner.compile) return Invalid("strategy ", winner.strategy, " lacks its compiled code");
    HONE_ASSIGN_OR_RETURN(binary, winner.compile(winner.device, plan));
  }

  FillWriter general(workload, known, definitions);
  general.RequireValid(*strategy);
  general.Plan(&*strategy, winner.params, binary.get());
  if (general.obstacle().empty()) return general.Define();

  known.runtime_size_count = 0;
  FillWriter restricted(workload, known, definitions);
  restricted.RequireSizes(winner.sizes);
  restricted.Plan(&*strategy, winner.params, binary.get());
  if (!restricted.obstacle().empty())
    return Invalid("a repeated launch has no C form: ", restricted.obstacle());
  return restricted.Define("Serves only its tuned sizes: this has no C form: " +
                           general.obstacle());
}

std::string DefineReference(const Workload& workload, const v1::Device* device,
                            Definitions& definitions) {
  const bool has_reference =
      workload.reference && std::ranges::any_of(workload.buffers, &BufferSpec::lacks_expected);
  const KnownValues known = KnownAt(workload.default_sizes, device);
  FillWriter reference(workload, known, definitions);
  reference.Plan(has_reference ? &*workload.reference : nullptr, {});
  if (reference.obstacle().empty()) return reference.Define();

  const std::string comment =
      StrCat("No reference: this has no C form", device == nullptr ? " on an unknown device" : "",
             ": ", reference.obstacle());
  FillWriter sizes_only(workload, known, definitions);
  sizes_only.Plan(nullptr, {});
  if (sizes_only.obstacle().empty()) return sizes_only.Define(comment);
  return definitions.Function(
      StrCat("  // ", comment, "\n  (void)s, (void)plan;\n  return @_NO_PLAN;\n"));
}

}  // namespace hone::header
