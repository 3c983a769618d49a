#include "client/cpp/plain_json.h"

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/strip.h"
#include "core/base/durations.h"

namespace hone::library {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// A value that this version does not know counts as the first, which is "unspecified".
std::string EnumWord(const google::protobuf::EnumDescriptor& type, int number) {
  const std::string& first = type.value(0)->name();
  const google::protobuf::EnumValueDescriptor* const value = type.FindValueByNumber(number);
  return absl::AsciiStrToLower(absl::StripPrefix(value != nullptr ? value->name() : first,
                                                 absl::StripSuffix(first, "UNSPECIFIED")));
}

// `index` is ignored unless the field is repeated.
nlohmann::json PlainValue(const Message& message, const FieldDescriptor* field, int index) {
  const google::protobuf::Reflection& values = *message.GetReflection();
#define HONE_GET(Type)                                                    \
  (field->is_repeated() ? values.GetRepeated##Type(message, field, index) \
                        : values.Get##Type(message, field))
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return HONE_GET(Int32);
    case FieldDescriptor::CPPTYPE_INT64:
      return HONE_GET(Int64);
    case FieldDescriptor::CPPTYPE_UINT32:
      return HONE_GET(UInt32);
    case FieldDescriptor::CPPTYPE_UINT64:
      return HONE_GET(UInt64);
    case FieldDescriptor::CPPTYPE_FLOAT:
      return HONE_GET(Float);
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return HONE_GET(Double);
    case FieldDescriptor::CPPTYPE_BOOL:
      return HONE_GET(Bool);
    case FieldDescriptor::CPPTYPE_STRING:
      return field->type() == FieldDescriptor::TYPE_BYTES ? absl::Base64Escape(HONE_GET(String))
                                                          : HONE_GET(String);
    case FieldDescriptor::CPPTYPE_ENUM:
      return EnumWord(*field->enum_type(), HONE_GET(EnumValue));
    default:
      return PlainJson(HONE_GET(Message));
  }
#undef HONE_GET
}

}  // namespace

nlohmann::json PlainJson(const Message& message) {
  if (message.GetDescriptor() == google::protobuf::Duration::descriptor()) {
    return absl::ToDoubleSeconds(
        FromProto(static_cast<const google::protobuf::Duration&>(message)));
  }
  const google::protobuf::Reflection& values = *message.GetReflection();
  nlohmann::json record = nlohmann::json::object();
  for (int position = 0; position < message.GetDescriptor()->field_count(); ++position) {
    const FieldDescriptor* const field = message.GetDescriptor()->field(position);
    nlohmann::json& value = record[field->name()];
    if (!field->is_repeated()) {
      if (!field->has_presence() || values.HasField(message, field))
        value = PlainValue(message, field, 0);
      continue;
    }
    value = field->is_map() ? nlohmann::json::object() : nlohmann::json::array();
    for (int k = 0; k < values.FieldSize(message, field); ++k) {
      nlohmann::json item = PlainValue(message, field, k);
      if (field->is_map()) {  // All of the protocol's maps have strings as their keys.
        value[item["key"].get<std::string>()] = item["value"];
      } else {
        value.push_back(std::move(item));
      }
    }
  }
  return record;
}

}  // namespace hone::library
