#ifndef HONE_CLIENT_CAPTURE_BUILD_OPTIONS_H_
#define HONE_CLIENT_CAPTURE_BUILD_OPTIONS_H_

#include <string>
#include <vector>

namespace hone::capture {

// A program's options for clBuildProgram, sorted by what a manifest does with them.
struct BuildOptions {
  struct Macro {
    std::string name;
    std::string text;
  };

  static BuildOptions Parse(const std::string& options);

  std::vector<Macro> macros;      // Each -D. A function-like one's name has its parameters.
  std::vector<Macro> parameters;  // Those that can be a strategy's parameters instead.
  std::string all;                // Without the options that name files.
  std::string without_parameters;
  // #define lines for the plain -D options, in place of all the above but `macros`, where a
  // manifest would refuse the options, as for their length.
  std::string definitions;
};

}  // namespace hone::capture

#endif  // HONE_CLIENT_CAPTURE_BUILD_OPTIONS_H_
