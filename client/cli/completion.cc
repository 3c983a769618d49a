// `hone completion SHELL` prints a script from packaging/completion/. At each Tab, that script runs
// `hone completion SHELL --words` with the line's words, one a line, on standard input. The reply
// is "files" or "words", then a line for each word: the word, and perhaps a tab and a description.
//
// The reply comes from the commands' own options, so a new command, option or choice needs no
// change here. The daemon is never asked, so that a Tab starts nothing and cannot stall.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <span>

#include "absl/strings/str_split.h"
#include "client/cli/command.h"
#include "core/base/home.h"
#include "core/base/status.h"

namespace hone::cli {
namespace {

struct Completions {
  // Each word with its description. After `--option=`, the words are the values alone.
  std::map<std::string, std::string> words;
  bool files = false;  // Whether a file's name may come next too.
};

// How far the words before the cursor have come in the program's grammar.
struct GrammarPosition {
  const CLI::App* command;
  const CLI::Option* awaits_value = nullptr;
  int argument_count = 0;
  bool options_ended = false;

  bool IsOption(const std::string& word) const {
    return !options_ended && awaits_value == nullptr && word.starts_with('-');
  }

  void Advance(const std::string& word) {
    const auto is_named = [&](const CLI::App* sub) { return sub->check_name(word); };
    if (awaits_value != nullptr) {
      awaits_value = nullptr;
    } else if (word == "--") {
      options_ended = true;
    } else if (IsOption(word) && word != "-") {
      const CLI::Option* option = command->get_option_no_throw(word);
      if (option != nullptr && option->get_items_expected_min() > 0) awaits_value = option;
    } else if (const auto subs = command->get_subcommands(is_named); !subs.empty()) {
      *this = {subs.front()};
    } else {
      ++argument_count;
    }
  }

  const CLI::Option* NextArgument() const {
    int capacity = 0;
    for (const CLI::Option* option : command->get_options(&CLI::Option::get_positional)) {
      capacity += option->get_items_expected_max();
      if (argument_count < capacity) return option;
    }
    return nullptr;
  }
};

Completions ValuesOf(const CLI::Option* option) {
  Completions values;
  if (option == nullptr || option->get_items_expected_max() == 0) return values;
  // CLI11 shows the choices of CLI::IsMember only here, as in "TEXT:{model,random}".
  const std::string type = option->get_type_name();
  if (const size_t brace = type.find('{'); brace != std::string::npos) {
    const std::string choices = type.substr(brace + 1, type.find('}') - brace - 1);
    for (const absl::string_view choice : absl::StrSplit(choices, ',')) {
      values.words.emplace(choice, "");
    }
    return values;
  }
  if (option->check_name("WORKLOAD") || option->check_name("--workload")) {
    std::error_code ignored;
    for (const auto& folder :
         std::filesystem::directory_iterator(ProgramFolder() / "../share/hone/kernels", ignored)) {
      values.words.emplace(folder.path().filename(), "Built in");
    }
  }
  values.files = type.starts_with("TEXT") || type.starts_with("FILE");
  return values;
}

// `words` follow the program's name. The last of them, which may be empty, is being typed.
Completions Complete(const CLI::App& program, const std::vector<std::string>& words) {
  if (words.empty()) return {};
  GrammarPosition position{&program};
  for (const std::string& word : std::span(words).first(words.size() - 1)) position.Advance(word);
  const CLI::App& command = *position.command;
  std::string typed = words.back();

  Completions next;
  if (position.awaits_value != nullptr) {
    next = ValuesOf(position.awaits_value);
  } else if (!position.IsOption(typed)) {
    next = ValuesOf(position.NextArgument());
    for (const CLI::App* sub : command.get_subcommands({})) {
      if (sub->get_group().empty() || sub->get_name().empty()) continue;  // Hidden, or no command.
      next.words.emplace(sub->get_name(), sub->get_description());
    }
  } else if (const size_t equals = typed.find('='); equals != std::string::npos) {
    next = ValuesOf(command.get_option_no_throw(typed.substr(0, equals)));
    typed.erase(0, equals + 1);
  } else {
    for (const CLI::Option* option : command.get_options()) {
      if (option->get_group().empty()) continue;  // Hidden.
      for (const std::string& name : option->get_lnames()) {
        next.words.emplace("--" + name, option->get_description());
      }
    }
  }
  std::erase_if(next.words, [&](const auto& word) { return !word.first.starts_with(typed); });
  return next;
}

void PrintCompletions(const CLI::App& program) {
  std::vector<std::string> words;
  for (std::string word; std::getline(std::cin, word);) words.push_back(word);
  const Completions next = Complete(program, words);
  std::cout << (next.files ? "files\n" : "words\n");
  for (const auto& [word, description] : next.words) {
    std::cout << word << (description.empty() ? "" : "\t")
              << description.substr(0, description.find('\n')) << "\n";
  }
}

}  // namespace

absl::Status CompletionCommand(Command& command) {
  std::string shell;
  bool words = false;
  command.remove_option(command.get_option("--json"));
  command.add_option("SHELL", shell, "As in: source <(hone completion bash)")
      ->required()
      ->check(CLI::IsMember({"bash", "fish", "zsh"}));
  command.add_flag("--words", words)->group("");  // An option without a group is hidden.
  HONE_RETURN_IF_ERROR(command.ReadArguments());

  if (words) {
    PrintCompletions(command.DeclareOtherCommands());
    return absl::OkStatus();
  }
  const std::string path = ProgramFolder() / "../share/hone/completion" / ("hone." + shell);
  std::ifstream script(path);
  if (!script) return absl::FailedPreconditionError(absl::StrCat(path, " is not installed"));
  std::cout << script.rdbuf();
  return absl::OkStatus();
}

}  // namespace hone::cli
