#ifndef HONE_CORE_HEADER_DEFINITIONS_H_
#define HONE_CORE_HEADER_DEFINITIONS_H_

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace hone::header {

// Collects the header's private strings, functions and tables. Each method defines its argument,
// unless it has done so before, and returns C code that refers to it. Not thread-safe.
class Definitions {
 public:
  // Defines a `const char*` of any length.
  std::string String(const std::string& text);
  // Defines several `const char*`, which give `text` when joined.
  std::vector<std::string> Pieces(const std::string& text);
  // Defines an array of `unsigned char`. `bytes` is not empty.
  std::string Bytes(const std::string& bytes);
  // Defines a function that fills a plan. Its `body` can use `plan`, and the sizes as the array
  // `s`.
  std::string Function(const std::string& body);
  // The same for one step of a launch. It can use `launch`, and the step follows the sizes.
  std::string StepFunction(const std::string& body);
  // Defines a constant array, whose `rows` are whole lines.
  std::string Table(const std::string& type, const std::string& rows);

  // All the definitions, each before its uses.
  const std::string& text() const { return text_; }

 private:
  std::string Define(const char* kind, const std::string& before, const std::string& after);

  absl::flat_hash_map<std::string, std::string> names_;
  absl::flat_hash_map<std::string, std::vector<std::string>> pieces_;
  std::string text_;
};

}  // namespace hone::header

#endif  // HONE_CORE_HEADER_DEFINITIONS_H_
