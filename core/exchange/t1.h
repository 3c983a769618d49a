// Translates T1, the input format of Kernel Tuner and KTT, to a manifest. See
// docs/reference/exchange.md.

#ifndef HONE_CORE_EXCHANGE_T1_H_
#define HONE_CORE_EXCHANGE_T1_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace hone {

// A .npy file that the translated manifest names, and that the caller has to create.
struct T1Array {
  std::string path;
  std::string where;  // "file:line" in the T1 file.
  std::string type;   // An OpenCL scalar type.
  int64_t count = 0;
  // The contents are either a file's `bytes`, or `fill`, an expression of the index i.
  const std::string* bytes = nullptr;
  std::string fill;
};

struct T1Translation {
  std::string manifest;
  std::vector<int> t1_lines;  // For each line of `manifest`, its line in the T1 file.
  std::vector<T1Array> arrays;
  // Messages for the user: the dialect, and then each way in which Hone departs from the file.
  std::vector<std::string> notices;
  // If not empty, why the candidates can be counted but not run. The source is then kT1NoSource.
  std::string obstacle;
};

inline constexpr const char* kT1NoSource = "(no kernel)";

// A T1FileReader returns a file that the T1 file names. The contents must outlive the translation.
enum class T1FileKind : uint8_t { kSource, kData };
using T1FileReader =
    std::function<absl::StatusOr<const std::string*>(const std::string& path, T1FileKind kind)>;

// `text` is UTF-8. Errors are INVALID_ARGUMENT, and name `file_name` and the line.
absl::StatusOr<T1Translation> TranslateT1(const std::string& file_name, const std::string& text,
                                          const T1FileReader& read);

// Returns `text` with its HoneDialect key set to `dialect`, "kt" or "ktt". No line number changes.
std::string WithT1Dialect(const std::string& text, const std::string& dialect);

}  // namespace hone

#endif  // HONE_CORE_EXCHANGE_T1_H_
