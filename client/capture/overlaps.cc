#include "client/capture/overlaps.h"

#include <algorithm>
#include <set>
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

// The statement that moves a pointer to its own part. A typedef or a macro may hide that the
// parameter is constant. If it `is_renamed`, a variable takes its place.
std::string MoveStatement(const ArgumentRecord& pointer, bool is_renamed) {
  const std::string& name = pointer.name;
  const std::string parameter = is_renamed ? "hone_" + name : name;
  return absl::Substitute(
      " $0$1 = ($2 void*)(($2 char*)$3 + $4);", is_renamed ? "__typeof__(" + parameter + ") " : "",
      name, pointer.is_constant ? "__constant" : "__global", parameter, pointer.start_bytes);
}

// Returns `text` with statements that move the pointers at the start of each definition of the
// kernel. Its pointers are then no longer declared as constants.
std::string WithPrologue(const std::string& text, const std::string& kernel,
                         const std::vector<ArgumentRecord>& pointers) {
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
    std::set<std::string_view> renamed;
    for (int depth = 0; name < body; ++name) {
      const std::string_view token = tokens[name];
      depth += (token == "(") - (token == ")");
      follows_star = token == "*" || (follows_star && token != ",");
      if (follows_star && token == "const") {
        edited.append(copied, token.begin());
        copied = token.end();
      } else if (!follows_star && depth == 1 && tokens[name + 1] != "[" &&
                 std::ranges::count(pointers, token, &ArgumentRecord::name) > 0) {
        edited.append(copied, token.begin()).append("hone_");
        copied = token.begin();
        renamed.insert(token);
      }
    }
    edited.append(copied, tokens[body].end())
        .append(" /* Added by Hone: the buffers overlapped. */");
    for (const ArgumentRecord& pointer : pointers)
      edited += MoveStatement(pointer, renamed.contains(pointer.name));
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
  std::vector<ArgumentRecord> pointers = launch.arguments;
  std::erase_if(pointers, [](const ArgumentRecord& argument) { return argument.start_bytes == 0; });
  if (pointers.empty()) return absl::OkStatus();
  bool is_found = false;
  for (auto& [name, text] : sources.files) {
    std::string edited = WithPrologue(text, kernel, pointers);
    is_found = is_found || edited != text;
    text = std::move(edited);
  }
  if (is_found) return absl::OkStatus();
  return Invalid("its buffers overlap and are written, and a macro hides where its body starts");
}

}  // namespace hone::capture
