// An empty Polly plugin for the bundled libLLVM. Oclgrind's Clang links to this function but never
// enables Polly, a loop optimizer for which Debian has no static library.

#include <llvm/Passes/PassPlugin.h>

llvm::PassPluginLibraryInfo getPollyPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Polly", "none", [](llvm::PassBuilder& /*builder*/) {}};
}
