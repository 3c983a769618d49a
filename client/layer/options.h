#ifndef HONE_CLIENT_LAYER_OPTIONS_H_
#define HONE_CLIENT_LAYER_OPTIONS_H_

#include <string>
#include <vector>

namespace hone::layer {

// One of the options that a program passes to clBuildProgram.
struct CompilerOption {
  bool names_file() const { return flag == "-I" || flag.starts_with("-i"); }

  std::string flag;  // Such as "-D". For any other option it is empty, and `value` is the word.
  std::string value;
};

// Splits at white space outside double quotes. The quotes stay in the values.
std::vector<CompilerOption> SplitOptions(const std::string& text);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_OPTIONS_H_
