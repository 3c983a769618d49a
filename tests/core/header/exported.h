// Compiles exported headers with real compilers, and gives the daemon's answers for comparison.

#ifndef HONE_TESTS_CORE_HEADER_EXPORTED_H_
#define HONE_TESTS_CORE_HEADER_EXPORTED_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/header/header.h"
#include "tests/support/studies.h"

namespace hone {

// A temporary folder, which is removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }

  void Write(const std::string& name, const std::string& text) const;
  // Runs a shell command in the folder and returns its output. A failure ends the test.
  std::string Run(const std::string& command) const;

 private:
  std::string path_;
};

inline constexpr const char* kStrictFlags =
    " -Wall -Wextra -pedantic -Wshadow -Wconversion -Werror ";

std::shared_ptr<const Workload> ReadWorkload(Bundle bundle);
// Returns a GPU whose memory holds any buffer.
v1::Device DeviceNamed(const std::string& name);

struct Query {
  std::string workload;  // The name as it appears in the header's function.
  Sizes sizes;           // There may be at most four sizes.
  std::string device = "gpu";
  bool allow_unchecked = true;
};

// Returns, for each query, the plan or the error status that a C program gets from the header.
std::vector<std::string> AskHeader(const std::vector<ExportedStudy>& winners,
                                   const std::vector<Query>& queries,
                                   const std::string& libraries = "");

// Returns a Study's plan for the winner at `sizes`, if it is valid there, in AskHeader()'s format.
std::optional<std::string> WinnerAt(const ExportedStudy& winner, const Sizes& sizes);
// Returns the reference's plan in the same format, or "BAD_SIZES".
std::string ReferenceAt(const ExportedStudy& winner, const Sizes& sizes);

// Expects the header to give the same plans as a Study. Each winner needs its own device name.
// Returns how often a winner was valid.
int ExpectSamePlans(const std::vector<ExportedStudy>& winners,
                    const std::vector<std::vector<Sizes>>& sizes,
                    const std::string& libraries = "");

}  // namespace hone

#endif  // HONE_TESTS_CORE_HEADER_EXPORTED_H_
