#include "client/capture/source_analysis.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/str_replace.h"
#include "client/capture/source_tokens.h"

namespace hone::capture {
namespace {

using Tokens = std::vector<std::string>;

// A macro, or text up to a `;` or `}` at the file's outermost level.
struct SourceDefinition {
  // The macro's or function's name, if only a use of that name can bring these tokens into a
  // kernel. Otherwise it is empty, and the tokens count as reachable.
  std::string name;
  bool is_macro = false;
  Tokens tokens;
};

// Returns the tokens of each logical line, as the preprocessor counts lines.
std::vector<Tokens> TokenLines(const std::string& source) {
  const std::string text = absl::StrReplaceAll(source, {{"\\\n", ""}});
  std::vector<Tokens> lines(1);
  for (const std::string_view token : SplitTokens(text)) {
    if (token == "\n") {
      lines.emplace_back();
    } else {
      lines.back().emplace_back(token);
    }
  }
  return lines;
}

// Returns the name of the function that the tokens define, or "" if that is not plain to see.
std::string FunctionName(const Tokens& tokens, const std::set<std::string>& macros) {
  if (tokens.back() != "}") return "";
  std::string name;
  int depth = 0;
  for (size_t k = 0; k < tokens.size() && tokens[k] != "{"; ++k) {
    if (depth == 0 && tokens[k] == "=") return "";
    if (depth == 0 && tokens[k] == "(" && k > 0 && tokens[k - 1] != "__attribute__") {
      if (!name.empty() || macros.contains(tokens[k - 1])) return "";
      name = tokens[k - 1];
    }
    depth += (tokens[k] == "(") - (tokens[k] == ")");
  }
  return name;
}

// Splits OpenCL C into definitions without preprocessing it, so every branch of an #if is kept.
std::vector<SourceDefinition> SplitDefinitions(const std::string& source) {
  std::vector<SourceDefinition> definitions;
  std::set<std::string> macros;
  std::vector<Tokens> pieces(1);
  int depth = 0;
  // If the branches of an #if leave braces unbalanced, it is unknown where any definition ends.
  bool balanced = true;
  std::vector<int> depths_at_if;
  for (Tokens& line : TokenLines(source)) {
    if (line.size() < 2 || line[0] != "#") {
      for (std::string& token : line) {
        depth += (token == "{") - (token == "}");
        balanced = balanced && depth >= 0;
        const bool ends = depth == 0 && (token == "}" || token == ";");
        pieces.back().push_back(std::move(token));
        if (ends) pieces.emplace_back();
      }
    } else if (line[1] == "define" && line.size() > 2) {
      macros.insert(line[2]);
      Tokens body(line.begin() + 3, line.end());
      balanced = balanced && std::ranges::count(body, "{") == std::ranges::count(body, "}");
      // A macro with braces may define a function of another name.
      const bool plain = std::ranges::count(body, "{") == 0;
      definitions.push_back({plain ? line[2] : "", /*is_macro=*/true, std::move(body)});
    } else if (line[1].starts_with("if")) {
      depths_at_if.push_back(depth);
    } else if ((line[1].starts_with("el") || line[1] == "endif") && !depths_at_if.empty()) {
      balanced = balanced && depth == depths_at_if.back();
      if (line[1] == "endif") depths_at_if.pop_back();
    }
  }
  for (Tokens& piece : pieces) {
    if (piece.empty()) continue;
    std::string name = balanced && depth == 0 ? FunctionName(piece, macros) : "";
    definitions.push_back({std::move(name), /*is_macro=*/false, std::move(piece)});
  }
  return definitions;
}

using Words = std::set<std::string>;

// Assembly can read anything, the order of printf's output follows the work-groups, and "get_" can
// be pasted into any query.
constexpr std::array kGroupWords = {"barrier", "local",   "__local", "address_space",  "asm",
                                    "__asm",   "__asm__", "printf",  "enqueue_kernel", "get_"};
constexpr std::array kGroupWordParts = {"get_local",  "get_group", "get_num_",    "get_enqueued",
                                        "work_group", "sub_group", "__nvvm",      "_amdgcn",
                                        "__ockl",     "__spirv",   "__builtin_IB"};

bool DependsOnWorkGroups(const std::string& word) {
  const auto is_part = [&](const char* part) { return word.find(part) != std::string::npos; };
  return std::ranges::count(kGroupWords, word) > 0 ||
         (std::ranges::any_of(kGroupWordParts, is_part) && word != "work_group_size_hint");
}

Words ReachableWords(const std::vector<SourceDefinition>& definitions, const std::string& kernel) {
  std::multimap<std::string, const Tokens*> by_name;
  for (const SourceDefinition& each : definitions) by_name.emplace(each.name, &each.tokens);
  std::vector<std::string> unvisited = {"", kernel};
  Words words(unvisited.begin(), unvisited.end());
  while (!unvisited.empty()) {
    const auto [first, last] = by_name.equal_range(unvisited.back());
    unvisited.pop_back();
    for (auto found = first; found != last; ++found) {
      for (const std::string& token : *found->second) {
        if (words.insert(token).second) unvisited.push_back(token);
      }
    }
  }
  if (words.contains("#")) {  // Pasting can spell any function's name.
    for (const SourceDefinition& each : definitions)
      words.insert(each.tokens.begin(), each.tokens.end());
  }
  return words;
}

bool IsAssigned(const Tokens& tokens, size_t at) {
  if (tokens[at - 1] == "*" || tokens[at + 1] != "[") return false;
  int depth = 0;
  do {
    ++at;
    depth += (tokens[at] == "[") - (tokens[at] == "]");
  } while (depth > 0 && at + 3 < tokens.size());
  return at + 2 < tokens.size() && tokens[at + 1] == "=" && tokens[at + 2] != "=";
}

Words OnlyAssigned(const std::vector<SourceDefinition>& definitions, const std::string& kernel) {
  Words assigned;
  Words used;
  for (const SourceDefinition& each : definitions) {
    const Tokens& tokens = each.tokens;
    if (each.is_macro) used.insert(tokens.begin(), tokens.end());
    if (each.is_macro || each.name != kernel) continue;
    const size_t body = std::ranges::find(tokens, "{") - tokens.begin();
    for (size_t at = body + 1; at + 1 < tokens.size(); ++at) {
      if (tokens[at - 1] == ".") continue;  // This is a member, not a variable.
      (IsAssigned(tokens, at) ? assigned : used).insert(tokens[at]);
    }
  }
  std::erase_if(assigned, [&](const std::string& name) { return used.contains(name); });
  return assigned;
}

std::map<std::string, std::string> Typedefs(const std::vector<SourceDefinition>& definitions) {
  std::map<std::string, std::string> types;
  for (const SourceDefinition& each : definitions) {
    const Tokens& tokens = each.tokens;
    if (each.is_macro || tokens.size() < 2 || tokens.back() != ";") continue;
    const bool plain = tokens.size() == 4 && tokens[0] == "typedef";
    const auto [entry, fresh] = types.emplace(tokens.end()[-2], plain ? tokens[1] : "");
    if (!fresh) entry->second.clear();
  }
  std::erase_if(types, [](const auto& entry) { return entry.second.empty(); });
  return types;
}

}  // namespace

SourceAnalysis SourceAnalysis::Read(const std::string& source, const std::string& kernel) {
  const std::vector<SourceDefinition> definitions = SplitDefinitions(source);
  SourceAnalysis code{.only_assigned = OnlyAssigned(definitions, kernel),
                      .typedefs = Typedefs(definitions)};
  const Words words = ReachableWords(definitions, kernel);
  const auto found = std::ranges::find_if(words, DependsOnWorkGroups);
  if (found != words.end()) code.group_word = *found;
  return code;
}

}  // namespace hone::capture
