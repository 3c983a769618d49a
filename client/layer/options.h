#ifndef HONE_CLIENT_LAYER_OPTIONS_H_
#define HONE_CLIENT_LAYER_OPTIONS_H_

#include <string>
#include <vector>

namespace hone::layer {

// One of a program's options for clBuildProgram.
struct Option {
  bool names_file() const { return flag == "-I" || flag.starts_with("-i"); }

  std::string flag;  // Empty for one that takes no value.
  std::string value;
};

// Quotes, within which spaces do not divide, are kept.
std::vector<Option> SplitOptions(const std::string& text);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_OPTIONS_H_
