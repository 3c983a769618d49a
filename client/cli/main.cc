// hone: the command line.

#include "client/cli/completion.h"
#include "client/cli/parser.h"
#include "client/rpc/client.h"
#include "core/base/descriptor.h"

int main(int argc, char** argv) {
  hone::ReserveStandardDescriptors();
  hone::rpc::SilenceGrpc();
  hone::cli::Parser parser;
  AddStudyCommands(parser);
  AddJobCommands(parser);
  AddShippingCommands(parser);
  AddWorkloadCommands(parser);
  AddLayerCommands(parser);
  AddReplayCommand(parser);
  AddDaemonCommands(parser);
  AddCompletionCommand(parser);
  return parser.Run(argc, argv);
}
