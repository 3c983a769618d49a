// T1, the tuning input of Kernel Tuner and KTT, translated to a manifest. See docs/exchange.md.

#ifndef HONE_CORE_EXCHANGE_T1_H_
#define HONE_CORE_EXCHANGE_T1_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace hone {

// A .npy file that the translated manifest names, and that its reader has to make.
struct T1Array {
  std::string path;
  std::string where;  // "file:line" in the T1 file.
  std::string type;   // An OpenCL scalar type.
  int64_t count = 0;
  // One of these two: a file's bytes, or an expression of the index i.
  const std::string* bytes = nullptr;
  std::string fill;
};

struct T1Translation {
  std::string manifest;
  std::vector<int> t1_lines;  // For each of its lines, the T1 file's line.
  std::vector<T1Array> arrays;
  // The dialect, and then all that Hone does otherwise than the file says.
  std::vector<std::string> notices;
  // Why the candidates can be counted but not run. The manifest's source is then kT1NoSource.
  std::string obstacle;
};

inline constexpr const char* kT1NoSource = "(no kernel)";

// Gives the contents of a file that the T1 file names, which must outlive the translation.
enum class T1FileKind : uint8_t { kSource, kData };
using T1FileReader =
    std::function<absl::StatusOr<const std::string*>(const std::string& path, T1FileKind kind)>;

// `text` is UTF-8. Errors are INVALID_ARGUMENT, and name `file_name` and the line.
absl::StatusOr<T1Translation> TranslateT1(const std::string& file_name, const std::string& text,
                                          const T1FileReader& read);

// `text` with its HoneDialect key set to `dialect`, "kt" or "ktt". Its lines keep their numbers.
std::string WithT1Dialect(const std::string& text, const std::string& dialect);

}  // namespace hone

#endif  // HONE_CORE_EXCHANGE_T1_H_
