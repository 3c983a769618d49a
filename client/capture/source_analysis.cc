#include "client/capture/source_analysis.h"

#include <algorithm>
#include <array>
#include <vector>

#include "client/capture/definitions.h"

namespace hone::capture {
namespace {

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
