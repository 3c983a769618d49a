// Part of the libLLVM that bundles carry. Oclgrind's Clang asks Debian's LLVM for Polly, a loop
// optimizer that it then never turns on, and that has no static library beside LLVM's.

#include <llvm/Passes/PassPlugin.h>

// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage): Clang links to this
// name.
llvm::PassPluginLibraryInfo getPollyPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Polly", "none", [](llvm::PassBuilder& /*builder*/) {}};
}
