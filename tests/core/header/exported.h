// Compiles exported headers with the real compilers, and says what the daemon would answer.

#ifndef HONE_TESTS_CORE_HEADER_EXPORTED_H_
#define HONE_TESTS_CORE_HEADER_EXPORTED_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/header/header.h"
#include "tests/support/studies.h"

namespace hone {

// A temporary folder.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }

  void Write(const std::string& name, const std::string& text) const;
  // The output of a shell command that runs there. A failure ends the test.
  std::string Run(const std::string& command) const;

 private:
  std::string path_;
};

inline constexpr const char* kStrictFlags =
    " -Wall -Wextra -pedantic -Wshadow -Wconversion -Werror ";

std::shared_ptr<const Workload> ReadWorkload(Bundle bundle);
// A GPU whose memory holds any buffer.
v1::Device DeviceNamed(const std::string& name);

struct Query {
  std::string workload;  // As in its function's name.
  Sizes sizes;           // At most four.
  std::string device = "gpu";
  bool allow_unchecked = true;
};

// For each query, the plan that a C program gets from the header, or else the status.
std::vector<std::string> AskHeader(const std::vector<Shipped>& winners,
                                   const std::vector<Query>& queries,
                                   const std::string& libraries = "");

// The same text from a Study: the winner's plan at `sizes`, if it is valid there.
std::optional<std::string> WinnerAt(const Shipped& winner, const Sizes& sizes);
// The reference's plan, or "BAD_SIZES".
std::string ReferenceAt(const Shipped& winner, const Sizes& sizes);

// Expects each winner to serve just as its Study would. Each needs a device name of its own.
// Returns how often a winner was valid.
int ExpectSamePlans(const std::vector<Shipped>& winners,
                    const std::vector<std::vector<Sizes>>& sizes,
                    const std::string& libraries = "");

}  // namespace hone

#endif  // HONE_TESTS_CORE_HEADER_EXPORTED_H_
