#include "client/cli/output.h"

#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <iostream>

#include "absl/strings/ascii.h"

namespace hone::cli {

std::string Printable(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return absl::ascii_iscntrl(c) && c != '\n' && c != '\t'; }, '?');
  return text;
}

absl::Status Print(const std::string& text) {
  if (std::cout << Printable(text) << std::flush) return absl::OkStatus();
  return absl::InternalError("cannot write to standard output");
}

absl::Status PrintJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(message, &json, options);
  return status.ok() ? Print(json) : absl::InternalError(status.ToString());
}

void PrintNotice(const std::string& text) { std::cerr << "hone: " + Printable(text) + "\n"; }

void PrintNotices(const google::protobuf::RepeatedPtrField<std::string>& notices) {
  for (const std::string& notice : notices) PrintNotice(notice);
}

}  // namespace hone::cli
