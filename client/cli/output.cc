#include "client/cli/output.h"

#include <algorithm>
#include <iostream>

#include "absl/strings/ascii.h"
#include "core/base/proto_json.h"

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
  const absl::StatusOr<std::string> json = ProtoJson(message, JsonLayout::kIndented);
  return json.ok() ? Print(*json) : json.status();
}

void PrintNotice(const std::string& text) { std::cerr << "hone: " + Printable(text) + "\n"; }

void PrintNotices(const google::protobuf::RepeatedPtrField<std::string>& notices) {
  for (const std::string& notice : notices) PrintNotice(notice);
}

}  // namespace hone::cli
