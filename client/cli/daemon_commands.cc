// The options of the commands on the daemon itself.

#include "client/cli/parser.h"

namespace hone::cli {

void AddDaemonCommands(Parser& parser) {
  parser.Add("start", "Start the daemon, unless it runs", Start);
  parser.Add("stop", "Stop the daemon", Stop);
}

}  // namespace hone::cli
