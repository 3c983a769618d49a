#include "core/header/launch_writer.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace hone::header {
namespace {

size_t PlaceIn(const std::vector<BufferSpec>& list, const std::string& name) {
  return std::ranges::find(list, name, &BufferSpec::name) - list.begin();
}

// Returns the statement that passes a buffer, or for an empty name a null pointer.
std::string PassBuffer(const Workload& workload, const Strategy& strategy,
                       const std::string& name) {
  for (const auto& [list, kind] :
       {std::pair(&workload.buffers, "BUFFER"), std::pair(&strategy.scratch, "SCRATCH"),
        std::pair(&strategy.prepared, "PREPARED")}) {
    if (const size_t place = PlaceIn(*list, name); place < list->size()) {
      return absl::StrFormat("$_impl_argument(launch, @_ARGUMENT_%s, %d);", kind, place);
    }
  }
  return "$_impl_argument(launch, @_ARGUMENT_NULL, 0);";
}

std::string TypeArguments(v1::ElementType type) {
  return absl::StrFormat("'%c', %d", ElementOf(type).kind, ElementOf(type).size_bytes);
}

void WritePacked(const ArgumentSpec& argument, size_t position, Translator& code) {
  code.Add(absl::StrFormat("$_impl_by_value(launch, %d);", argument.record.size_bytes()));
  const Formula* member = argument.members.data();
  for (const v1::Field& field : argument.record.fields()) {
    for (int64_t k = 0; k < field.count(); ++k) {
      const int64_t offset = field.offset_bytes() + k * ElementOf(field.type()).size_bytes;
      WriteCheck("encode",
                 absl::StrFormat("launch->arguments[%d].value + %d, %s", position, offset,
                                 TypeArguments(field.type())),
                 {member++}, code);
    }
  }
}

void WriteArgument(const Workload& workload, const Strategy& strategy, const ArgumentSpec& argument,
                   size_t position, Translator& code) {
  switch (argument.kind) {
    case ArgumentSpec::Kind::kBuffer: {
      std::string statement;
      for (const ArgumentSpec::Choice& choice : argument.choices) {
        absl::StrAppend(&statement, "if ($_impl_true(", code.Value(choice.test), ")) ",
                        PassBuffer(workload, strategy, choice.buffer), "\n  else ");
      }
      return code.Add(statement + PassBuffer(workload, strategy, argument.name));
    }
    case ArgumentSpec::Kind::kSymbol:
    case ArgumentSpec::Kind::kTensorMap:
      return;  // No workload that has a header has these.
    case ArgumentSpec::Kind::kLocal:
      return WriteCheck("local_memory", "launch", {&argument.value}, code);
    case ArgumentSpec::Kind::kScalar:
      return WriteCheck("scalar", "launch, " + TypeArguments(argument.type), {&argument.value},
                        code);
    case ArgumentSpec::Kind::kCallersScalar:
      return code.Add(absl::StrFormat("$_impl_argument(launch, @_ARGUMENT_CALLERS_SCALAR, %d);",
                                      PlaceIn(workload.scalars, argument.name)));
    case ArgumentSpec::Kind::kOffset:
      return WriteCheck("offset",
                        absl::StrCat("launch, ", PlaceIn(workload.buffers, argument.name), ", ",
                                     TypeArguments(argument.type)),
                        {&argument.offset.at_zero, &argument.offset.at_one}, code);
    case ArgumentSpec::Kind::kPacked:
      return WritePacked(argument, position, code);
    case ArgumentSpec::Kind::kSampler: {
      const v1::Sampler& sampler = argument.sampler;
      return code.Add(absl::StrFormat(
          "$_impl_argument(launch, @_ARGUMENT_SAMPLER, %d);",
          sampler.addressing() + (sampler.linear() ? 8 : 0) + (sampler.normalized() ? 16 : 0)));
    }
  }
}

}  // namespace

void WriteCheck(const char* step, std::string arguments,
                const std::vector<const Formula*>& formulas, Translator& code) {
  for (const Formula* formula : formulas) absl::StrAppend(&arguments, ", ", code.Value(*formula));
  code.Add(absl::StrFormat("ok &= $_impl_%s(%s);", step, arguments));
}

void WriteLaunch(const Workload& workload, const Strategy& strategy, const LaunchSpec& launch,
                 Definitions& definitions, Translator& code) {
  code.Add(absl::StrCat("launch->kernel = ", definitions.String(launch.kernel), ";"));
  for (size_t d = 0; d < launch.global.size(); ++d) {
    WriteCheck("global", "launch", {&launch.global[d]}, code);
    if (!launch.local.empty()) WriteCheck("local", "launch", {&launch.local[d]}, code);
  }
  for (size_t k = 0; k < launch.arguments.size(); ++k)
    WriteArgument(workload, strategy, launch.arguments[k], k, code);
}

}  // namespace hone::header
