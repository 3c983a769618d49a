// What may come next on a command line. It reads the parser's own tree, so a new command, option
// or choice completes without a change here.

#ifndef HONE_CLIENT_CLI_COMPLETER_H_
#define HONE_CLIENT_CLI_COMPLETER_H_

#include <CLI/CLI.hpp>
#include <map>
#include <string>
#include <vector>

namespace hone::cli {

struct Completions {
  // Each with its description. After `--option=`, they are the values alone.
  std::map<std::string, std::string> words;
  // Whether a file's name would do too.
  bool files = false;
};

// `words` follow the program's name; the last, perhaps empty, is the one being typed. Pure.
Completions Complete(const CLI::App& program, const std::vector<std::string>& words,
                     const std::vector<std::string>& workloads);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_COMPLETER_H_
