#include "client/cli/completer.h"

#include <span>

#include "absl/strings/str_split.h"

namespace hone::cli {
namespace {

// Where some finished words have led.
struct GrammarPosition {
  const CLI::App* command;
  const CLI::Option* awaits_value = nullptr;
  int argument_count = 0;
  bool options_ended = false;

  bool IsOption(const std::string& word) const {
    return !options_ended && awaits_value == nullptr && word.starts_with('-');
  }

  void Pass(const std::string& word) {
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
    int room = 0;
    for (const CLI::Option* option : command->get_options(&CLI::Option::get_positional)) {
      room += option->get_items_expected_max();
      if (argument_count < room) return option;
    }
    return nullptr;
  }
};

Completions ValuesOf(const CLI::Option* option, const std::vector<std::string>& workloads) {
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
    for (const std::string& name : workloads) values.words.emplace(name, "Built in");
  }
  values.files = type.starts_with("TEXT") || type.starts_with("FILE");
  return values;
}

}  // namespace

Completions Complete(const CLI::App& program, const std::vector<std::string>& words,
                     const std::vector<std::string>& workloads) {
  if (words.empty()) return {};
  GrammarPosition position{&program};
  for (const std::string& word : std::span(words).first(words.size() - 1)) position.Pass(word);
  const CLI::App& command = *position.command;
  std::string typed = words.back();

  Completions next;
  if (position.awaits_value != nullptr) {
    next = ValuesOf(position.awaits_value, workloads);
  } else if (!position.IsOption(typed)) {
    next = ValuesOf(position.NextArgument(), workloads);
    for (const CLI::App* sub : command.get_subcommands({})) {
      if (sub->get_group().empty() || sub->get_name().empty()) continue;  // Hidden, or no command.
      next.words.emplace(sub->get_name(), sub->get_description());
    }
  } else if (const size_t equals = typed.find('='); equals != std::string::npos) {
    next = ValuesOf(command.get_option_no_throw(typed.substr(0, equals)), workloads);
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

}  // namespace hone::cli
