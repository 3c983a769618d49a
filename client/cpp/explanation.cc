#include "client/cpp/explanation.h"

#include "absl/strings/ascii.h"
#include "core/base/durations.h"

namespace hone::library {
namespace {

using google::protobuf::FieldDescriptor;

// Adds the message's numbers, times and enums, under `prefix`.
void AddRecord(const std::string& prefix, const google::protobuf::Message& message,
               Explanation& explanation) {
  const google::protobuf::Reflection& values = *message.GetReflection();
  for (int k = 0; k < message.GetDescriptor()->field_count(); ++k) {
    const FieldDescriptor* const field = message.GetDescriptor()->field(k);
    if (field->is_repeated() || (field->has_presence() && !values.HasField(message, field)))
      continue;
    const std::string path = prefix + "." + field->name();
    if (field->type() == FieldDescriptor::TYPE_DOUBLE) {
      explanation.figures[path] = values.GetDouble(message, field);
    } else if (field->type() == FieldDescriptor::TYPE_INT64) {
      explanation.figures[path] = static_cast<double>(values.GetInt64(message, field));
    } else if (field->type() == FieldDescriptor::TYPE_INT32) {
      explanation.figures[path] = values.GetInt32(message, field);
    } else if (field->type() == FieldDescriptor::TYPE_BOOL) {
      explanation.figures[path] = values.GetBool(message, field) ? 1 : 0;
    } else if (field->type() == FieldDescriptor::TYPE_ENUM) {
      const std::string& name = values.GetEnum(message, field)->name();
      explanation.words[path] = absl::AsciiStrToLower(name.substr(name.rfind('_') + 1));
    } else if (field->message_type() == google::protobuf::Duration::descriptor()) {
      const auto& time =
          static_cast<const google::protobuf::Duration&>(values.GetMessage(message, field));
      explanation.figures[path] = absl::ToDoubleSeconds(FromProto(time));
    }
  }
}

}  // namespace

Explanation ToExplanation(const v1::GetProfileResponse& response) {
  Explanation explanation{.findings = {response.findings().begin(), response.findings().end()},
                          .omissions = {response.omissions().begin(), response.omissions().end()}};
  const v1::Best& best = response.best();
  explanation.words["best.strategy"] = best.strategy();
  for (const auto& [name, text] : best.params()) explanation.words["best.params." + name] = text;
  AddRecord("best", best, explanation);
  if (best.has_profile()) AddRecord("best.profile", best.profile(), explanation);
  if (best.has_live_profile()) AddRecord("best.live_profile", best.live_profile(), explanation);
  if (response.has_timings()) AddRecord("timings", response.timings(), explanation);
  if (response.has_roofline()) AddRecord("roofline", response.roofline(), explanation);
  if (response.has_execution_stats())
    AddRecord("execution_stats", response.execution_stats(), explanation);
  if (response.has_peaks()) AddRecord("peaks", response.peaks(), explanation);
  AddRecord("device_stats", response.device_stats(), explanation);
  return explanation;
}

}  // namespace hone::library
