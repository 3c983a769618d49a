// Results go to standard output, and all else to standard error. Control characters are replaced,
// so that no name or build log can drive the terminal.

#ifndef HONE_CLIENT_CLI_OUTPUT_H_
#define HONE_CLIENT_CLI_OUTPUT_H_

#include <google/protobuf/message.h>

#include <string>

#include "absl/status/status.h"

namespace hone::cli {

// Returns `text` with "?" for each control character but newline and tab.
std::string Printable(std::string text);

absl::Status Print(const std::string& text);
// Uses the field names of the .proto files, and includes fields whose value is zero.
absl::Status PrintJson(const google::protobuf::Message& message);

// Prints a line that starts with "hone: " on standard error.
void PrintNotice(const std::string& text);
void PrintNotices(const google::protobuf::RepeatedPtrField<std::string>& notices);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_OUTPUT_H_
