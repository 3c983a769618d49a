#ifndef HONE_CLIENT_CAPTURE_BUILD_OPTIONS_H_
#define HONE_CLIENT_CAPTURE_BUILD_OPTIONS_H_

#include <string>
#include <vector>

namespace hone::capture {

// A program's options for clBuildProgram, grouped by how a manifest uses them.
struct BuildOptions {
  struct Macro {
    std::string name;
    std::string text;
  };

  static BuildOptions Parse(const std::string& options);

  std::vector<Macro> macros;      // Every -D. A function-like macro's name includes its list.
  std::vector<Macro> parameters;  // The macros that can become a strategy's parameters.
  std::string all;                // All options except those that name files.
  std::string without_parameters;
  // If a manifest would refuse the options, as when they are too long, the plain -D options become
  // these #define lines. They are then left out of every field above except `macros`.
  std::string definitions;
};

}  // namespace hone::capture

#endif  // HONE_CLIENT_CAPTURE_BUILD_OPTIONS_H_
