#include "client/capture/overlaps.h"

#include <algorithm>
#include <vector>

#include "absl/strings/substitute.h"
#include "client/capture/source_tokens.h"
#include "core/base/status.h"

namespace hone::capture {
namespace {

using layer::ArgumentRecord;
using SourceTokens = std::vector<std::string_view>;

// The position after the parentheses that open at `at`, or `at` if none do.
size_t SkipParentheses(const SourceTokens& tokens, size_t at) {
  for (int depth = 0; at < tokens.size() && (depth > 0 || tokens[at] == "(");) {
    depth += (tokens[at] == "(") - (tokens[at] == ")");
    ++at;
    if (depth == 0) break;
  }
  return at;
}

// Returns `text` with `statements` at the start of each definition of the kernel, whose pointers
// are then no longer declared as constants.
std::string WithPrologue(const std::string& text, const std::string& kernel,
                         const std::string& statements) {
  SourceTokens tokens = SplitTokens(text);
  std::erase_if(tokens, [](std::string_view token) { return token == "\n" || token == "\\"; });
  std::string edited;
  const char* copied = text.data();
  for (size_t name = 0; name < tokens.size(); ++name) {
    if (tokens[name] != kernel) continue;
    size_t body = SkipParentheses(tokens, name + 1);
    while (body < tokens.size() && tokens[body] == "__attribute__")
      body = SkipParentheses(tokens, body + 1);
    if (body == name + 1 || body == tokens.size() || tokens[body] != "{") continue;
    bool follows_star = false;
    for (; name < body; ++name) {
      follows_star = tokens[name] == "*" || (follows_star && tokens[name] != ",");
      if (!follows_star || tokens[name] != "const") continue;
      edited.append(copied, tokens[name].begin());
      copied = tokens[name].end();
    }
    edited.append(copied, tokens[body].end()).append(statements);
    copied = tokens[body].end();
  }
  return edited.append(copied, text.data() + text.size());
}

}  // namespace

CapturedLaunch JoinOverlaps(const CapturedLaunch& launch) {
  const std::vector<ArgumentRecord>& parts = launch.record.arguments;
  layer::LaunchRecord joined = launch.record;
  for (size_t k = 0; k < parts.size(); ++k) {
    ArgumentRecord& own = joined.arguments[k];
    if (own.kind == ArgumentRecord::Kind::kRepeat)
      own.start_bytes = parts.at(own.first_position).start_bytes;
    if (!own.overlaps) continue;
    ArgumentRecord& whole = joined.arguments.at(own.first_position);
    whole.size_bytes = std::max(whole.size_bytes, own.start_bytes + own.size_bytes);
    whole.read_only = false;
    if (whole.type != own.type) whole.type.clear();
    if (own.first_position != k) own.kind = ArgumentRecord::Kind::kRepeat;
  }
  const auto read = [launch](size_t position) -> absl::StatusOr<std::string> {
    const std::vector<ArgumentRecord>& arguments = launch.record.arguments;
    if (!arguments[position].overlaps) return launch.read(position);
    std::string whole;
    for (size_t k = position; k < arguments.size(); ++k) {
      const ArgumentRecord& part = arguments[k];
      if (!part.overlaps || part.first_position != position) continue;
      HONE_ASSIGN_OR_RETURN(const std::string bytes, launch.read(k));
      if (bytes.size() != part.size_bytes) return Invalid("buffer ", part.name, " was cut short");
      whole.resize(std::max(whole.size(), part.start_bytes + bytes.size()));
      whole.replace(part.start_bytes, bytes.size(), bytes);
    }
    return whole;
  };
  return {std::move(joined), read};
}

absl::Status MovePointers(const std::string& kernel, const layer::LaunchRecord& launch,
                          Bundle& sources) {
  std::string statements;
  for (const ArgumentRecord& argument : launch.arguments) {
    if (argument.start_bytes == 0) continue;
    absl::SubstituteAndAppend(&statements, " $0 = ($1 void*)(($1 char*)$0 + $2);", argument.name,
                              argument.is_constant ? "__constant" : "__global",
                              argument.start_bytes);
  }
  if (statements.empty()) return absl::OkStatus();
  statements.insert(0, " /* Added by Hone: the buffers overlapped. */");
  bool is_found = false;
  for (auto& [name, text] : sources.files) {
    std::string edited = WithPrologue(text, kernel, statements);
    is_found = is_found || edited != text;
    text = std::move(edited);
  }
  if (is_found) return absl::OkStatus();
  return Invalid("its buffers overlap and are written, and a macro hides where its body starts");
}

}  // namespace hone::capture
