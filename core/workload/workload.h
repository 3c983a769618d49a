// A manifest in memory, with its files read and its expressions parsed. See
// docs/reference/manifest.md.

#ifndef HONE_CORE_WORKLOAD_WORKLOAD_H_
#define HONE_CORE_WORKLOAD_WORKLOAD_H_

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/workload/data/npy.h"
#include "core/workload/scope.h"
#include "hone/v1/plan.pb.h"

namespace hone {

// The contents of a .npy file.
struct DataFile {
  std::string path;
  std::string digest;
  NpyArray array;
};

struct BufferSpec {
  std::string name;
  std::string where;
  v1::ElementType type = v1::ELEMENT_TYPE_UNSPECIFIED;
  v1::BufferRole role = v1::BUFFER_ROLE_UNSPECIFIED;
  std::vector<Formula> shape;
  // An input has either `fill` or `file`.
  std::optional<Formula> fill;
  std::optional<DataFile> file;
  std::optional<DataFile> expected;
  std::optional<Formula> atol;
  std::optional<Formula> rtol;

  bool is_input() const { return role == v1::BUFFER_ROLE_IN || role == v1::BUFFER_ROLE_INOUT; }
  bool is_output() const { return role == v1::BUFFER_ROLE_OUT || role == v1::BUFFER_ROLE_INOUT; }
  bool lacks_expected() const { return is_output() && !expected; }
};

struct ArgumentSpec {
  enum class Kind : uint8_t { kBuffer, kLocal, kScalar };
  Kind kind = Kind::kBuffer;
  std::string buffer;
  v1::ElementType type = v1::ELEMENT_TYPE_UNSPECIFIED;  // A scalar's type.
  Formula value;                                        // A scalar, or local memory's size.
};

struct LaunchSpec {
  std::string kernel;
  std::vector<Formula> global;
  std::vector<Formula> local;
  std::vector<ArgumentSpec> arguments;
};

struct ParameterSpec {
  std::string name;
  std::string where;
  std::variant<expr::List, Formula> values;
};

// One algorithm for the workload. The reference is a strategy without parameters.
struct Strategy {
  std::string name;
  std::string source;  // The source, with its includes inlined.
  std::string options;
  std::vector<ParameterSpec> parameters;
  std::vector<Formula> constraints;
  std::vector<BufferSpec> scratch;
  std::vector<LaunchSpec> launches;
  // The digest of everything that can change a trial, except the study and the parameters' values.
  std::string key;
};

// A manifest's [bands], which says how an end-to-end run may be divided.
struct BandsSpec {
  std::string where;
  std::string size;  // The name of the size to split.
  Formula halo;
  std::vector<int64_t> counts;  // Empty if Hone chooses the counts.
  std::vector<bool> cut;        // Whether each of the workload's buffers is cut.
};

// The candidate whose output a user has declared right, in a workload that has no reference.
struct NamedReference {
  std::string text;                           // The text that the user wrote.
  std::optional<int> strategy;                // Absent for the default candidate.
  std::map<std::string, std::string> params;  // The values given for some parameters.
};

using SharedBuffers = std::shared_ptr<const std::vector<BufferSpec>>;

struct Workload {
  std::string id;  // The digest of its files.
  std::string name;
  std::string description;
  bool captured = false;  // Whether it holds a program's source and buffers.
  bool built_in = false;
  Sizes default_sizes;
  std::optional<Formula> flops;
  std::optional<Formula> bytes;
  std::vector<BufferSpec> buffers;
  // If set, DropData() has freed the buffers' data, and this function reads it again.
  std::function<absl::StatusOr<SharedBuffers>()> reload_buffers;
  std::optional<BandsSpec> bands;
  std::optional<Strategy> reference;
  std::optional<NamedReference> named_reference;
  std::vector<Strategy> strategies;
  // The digest of the workload's part in a study's key, leaving out the values of the sizes.
  // Studies with one basis on one device differ only in their sizes.
  std::string basis;
  // Messages for the user. `obstacle` says why a T1 file's candidates can be counted but not run.
  std::vector<std::string> notices;
  std::string obstacle;

  // Whether neither a reference nor expected data gives the right contents of some output.
  bool lacks_reference() const {
    return !reference && std::ranges::any_of(buffers, &BufferSpec::lacks_expected);
  }
};

// Returns the name of each of a list's buffers, parameters or strategies.
template <typename Named>
std::vector<std::string> NamesOf(const std::vector<Named>& list) {
  std::vector<std::string> names;
  names.reserve(list.size());
  for (const Named& each : list) names.push_back(each.name);
  return names;
}

// Frees the bytes of the workload's data, which only a job needs.
void DropData(Workload& workload);
// Returns the buffers with their data, reloading it if needed. The workload must outlive the
// result.
absl::StatusOr<SharedBuffers> BuffersWithData(const Workload& workload);
bool HasData(const Workload& workload);

// The name of a workload that `hone run` has captured ends in this many hexadecimal digits.
inline constexpr int kCaptureDigestDigits = 12;
bool IsCapturedByRun(const Workload& workload);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_WORKLOAD_H_
