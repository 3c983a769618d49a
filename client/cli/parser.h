#ifndef HONE_CLIENT_CLI_PARSER_H_
#define HONE_CLIENT_CLI_PARSER_H_

#include <CLI/CLI.hpp>
#include <functional>
#include <string>
#include <vector>

#include "client/cli/commands.h"

namespace hone::cli {

// The command line's grammar. Each family of commands adds itself.
class Parser {
 public:
  using Command = std::function<absl::Status(const Arguments&)>;

  Parser();

  // Adds a command that takes --json.
  CLI::App& Add(const char* name, const char* description, const Command& command);
  // Adds one that also takes what selects a study.
  CLI::App& AddStudyCommand(const char* name, const char* description, const Command& command);
  void AddWorkloadOptions(CLI::App& sub);
  void AddForceOption(CLI::App& command);
  void AddDialectOption(CLI::App& sub);
  void AddObjectiveOption(CLI::App& sub, const char* description);
  void AddSearchOptions(CLI::App& sub);

  // Where options are to store their values.
  Arguments& arguments() { return arguments_; }
  const CLI::App& app() const { return app_; }

  // Runs the command that is asked for, and gives the exit status.
  int Run(int argc, char** argv);

 private:
  CLI::App app_{"Hone finds the fastest correct way to run an OpenCL workload.", "hone"};
  std::vector<std::string> names_;
  Arguments arguments_;
  Command command_;
};

void AddStudyCommands(Parser& parser);
void AddJobCommands(Parser& parser);
void AddShippingCommands(Parser& parser);
void AddWorkloadCommands(Parser& parser);
void AddLayerCommands(Parser& parser);
void AddReplayCommand(Parser& parser);
void AddDaemonCommands(Parser& parser);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_PARSER_H_
