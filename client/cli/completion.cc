#include "client/cli/completion.h"

#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>

#include "absl/strings/str_cat.h"
#include "client/cli/completer.h"
#include "core/base/home.h"

namespace hone::cli {
namespace {

struct CompletionOptions {
  std::string shell;
  bool words = false;
};

absl::Status PrintCompletionScript(const std::string& shell) {
  const std::string path = ProgramFolder() / "../share/hone/completion" / ("hone." + shell);
  std::ifstream script(path);
  if (!script) return absl::FailedPreconditionError(absl::StrCat(path, " is not installed"));
  std::cout << script.rdbuf();
  return absl::OkStatus();
}

// It never asks the daemon, so that a Tab starts nothing and cannot stall.
absl::Status PrintCompletions(const CLI::App& program) {
  std::vector<std::string> words;
  for (std::string word; std::getline(std::cin, word);) words.push_back(word);
  std::vector<std::string> workloads;
  std::error_code ignored;
  for (const auto& folder :
       std::filesystem::directory_iterator(ProgramFolder() / "../share/hone/kernels", ignored)) {
    workloads.push_back(folder.path().filename());
  }
  const Completions next = Complete(program, words, workloads);
  std::cout << (next.files ? "files\n" : "words\n");
  for (const auto& [word, description] : next.words) {
    std::cout << word << (description.empty() ? "" : "\t")
              << description.substr(0, description.find('\n')) << "\n";
  }
  return absl::OkStatus();
}

}  // namespace

void AddCompletionCommand(Parser& parser) {
  const auto options = std::make_shared<CompletionOptions>();
  CLI::App& sub = parser.Add("completion", "Print a shell's completion script",
                             [options, &parser](const Arguments&) {
                               return options->words ? PrintCompletions(parser.app())
                                                     : PrintCompletionScript(options->shell);
                             });
  sub.remove_option(sub.get_option("--json"));
  sub.add_option("SHELL", options->shell, "As in: source <(hone completion bash)")
      ->required()
      ->check(CLI::IsMember({"bash", "fish", "zsh"}));
  sub.add_flag("--words", options->words)->group("");
}

}  // namespace hone::cli
