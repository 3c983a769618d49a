#ifndef HONE_CORE_HEADER_DEFINITIONS_H_
#define HONE_CORE_HEADER_DEFINITIONS_H_

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace hone::header {

// A header's private strings and functions. Each method returns C that refers to what it was given,
// and defines that only the first time. Not thread-safe.
class Definitions {
 public:
  // A `const char*` of any length.
  std::string String(const std::string& text);
  // A list of `const char*`, which joined give `text`.
  std::vector<std::string> Pieces(const std::string& text);
  // A fill function: its statements see the sizes as `s`, and `plan`.
  std::string Function(const std::string& body);
  // A constant array, whose `rows` are whole lines.
  std::string Table(const std::string& type, const std::string& rows);

  // All of them, each before its uses.
  const std::string& text() const { return text_; }

 private:
  std::string Define(const char* kind, const std::string& before, const std::string& after);

  absl::flat_hash_map<std::string, std::string> names_;
  absl::flat_hash_map<std::string, std::vector<std::string>> pieces_;
  std::string text_;
};

}  // namespace hone::header

#endif  // HONE_CORE_HEADER_DEFINITIONS_H_
