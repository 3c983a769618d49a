#include "client/layer/options.h"

#include <string_view>

namespace hone::layer {
namespace {

std::vector<std::string> OptionWords(const std::string& options) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (const char c : options) {
    quoted = quoted != (c == '"');
    if (quoted || std::string_view(" \t\n\v\f\r").find(c) == std::string_view::npos) {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

}  // namespace

std::vector<CompilerOption> SplitOptions(const std::string& text) {
  const std::vector<std::string> words = OptionWords(text);
  std::vector<CompilerOption> options;
  for (size_t k = 0; k < words.size(); ++k) {
    CompilerOption& option = options.emplace_back(CompilerOption{.value = words[k]});
    for (const std::string flag : {"-D", "-U", "-I", "-isystem", "-include"}) {
      if (!words[k].starts_with(flag)) continue;
      option = {flag, words[k].substr(flag.size())};
      if (option.value.empty() && k + 1 < words.size()) option.value = words[++k];
      break;
    }
  }
  return options;
}

}  // namespace hone::layer
