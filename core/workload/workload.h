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

#include "core/base/digest.h"
#include "core/workload/data/npy.h"
#include "core/workload/data/record.h"
#include "core/workload/language.h"
#include "core/workload/scope.h"
#include "hone/v1/plan.pb.h"

namespace hone {

// The contents of a .npy file.
struct DataFile {
  std::string path;
  std::string digest;
  NpyArray array;
};

// A multiple of a number that is known only at run time, plus a constant.
struct Linear {
  Formula at_zero;
  Formula at_one;
};

// An expression of one element of a buffer, such as "4 * count[0]".
struct CountSpec {
  std::string buffer;
  Formula index;
  Linear value;
};

// How an output of a workload with a [caller] is checked.
enum class CallersCheck : uint8_t {
  kNone,     // As in any workload.
  kAnswer,   // The caller gives the right contents.
  kVerdict,  // The caller is shown the contents, and says whether they are right.
  kScratch,  // It is working memory with initial contents, and is not checked.
};

// A buffer of any role, or a scalar that the caller gives.
struct BufferSpec {
  std::string name;
  std::string where;
  v1::ElementType type = v1::ELEMENT_TYPE_UNSPECIFIED;
  v1::BufferRole role = v1::BUFFER_ROLE_UNSPECIFIED;
  std::vector<Formula> shape;  // As in v1::Buffer.
  v1::Buffer traits;  // Has only `record`, `constant`, `takes_offset`, `image` and `partial`.
  // An input has fills, as in worker::BufferSetup, or `file`, or a file in every dataset.
  std::vector<Formula> fills;
  std::vector<Formula> stated_fills;
  std::optional<DataFile> file;
  std::optional<DataFile> expected;
  std::optional<Formula> atol;
  std::optional<Formula> rtol;
  std::optional<CountSpec> valid;
  bool any_order = false;
  std::optional<CountSpec> first_extent;  // As in v1::Buffer.
  CallersCheck callers_check = CallersCheck::kNone;

  bool is_input() const { return role == v1::BUFFER_ROLE_IN || role == v1::BUFFER_ROLE_INOUT; }
  bool is_output() const { return role == v1::BUFFER_ROLE_OUT || role == v1::BUFFER_ROLE_INOUT; }
  bool lacks_expected() const {
    return is_output() && !expected && callers_check == CallersCheck::kNone;
  }
  bool has_random_fill() const;
  // Returns, for a digest, all that the name, type, role, shape, first fill, files and tolerances
  // leave out. It is empty for a plain buffer.
  std::string TraitsText() const;
};

// Real data for some of a workload's inputs and scalars.
struct Dataset {
  std::string name;
  Sizes sizes;                                 // Those that it states.
  std::vector<std::optional<DataFile>> files;  // By the buffer's position.
  // By the scalar's position: the fill that gives its value, unless checks draw it.
  std::vector<std::optional<Formula>> scalars;

  // Whether the two have files for the same buffers.
  bool HasFilesLike(const Dataset& other) const {
    const auto has_value = [](const std::optional<DataFile>& file) { return file.has_value(); };
    return std::ranges::equal(files, other.files, {}, has_value, has_value);
  }
};

struct ArgumentSpec {
  enum class Kind : uint8_t {
    kBuffer,
    kLocal,
    kScalar,
    kCallersScalar,
    kOffset,
    kPacked,
    kSampler,
    kSymbol,
    kTensorMap
  };
  // A buffer that is passed in place of `name` if the test is the first that holds.
  struct Choice {
    Formula test;
    std::string buffer;
  };

  Kind kind = Kind::kBuffer;
  std::string name;  // Of a buffer, or of the caller's scalar. No buffer means a null pointer.
  v1::ElementType type = v1::ELEMENT_TYPE_UNSPECIFIED;  // Of a scalar or an offset.
  Formula value;                                        // A scalar, or local memory's size.
  std::vector<Choice> choices;
  Linear offset;
  v1::Record record;             // The type of a packed value,
  std::vector<Formula> members;  // and each of its scalars.
  v1::Sampler sampler;
  std::string symbol;  // The variable that the buffer goes into.
  // As in v1::TensorMap, whose swizzle is `value`.
  std::vector<Formula> shape;
  std::vector<Formula> box;
  // As written, unless it is only a buffer's name, local(bytes) or a scalar type(expression).
  std::string text;

  bool MayBe(const std::string& buffer) const {
    return (kind == Kind::kBuffer || kind == Kind::kSymbol || kind == Kind::kTensorMap) &&
           (name == buffer || std::ranges::count(choices, buffer, &Choice::buffer) > 0);
  }
};

struct LaunchSpec {
  std::string kernel;
  std::vector<Formula> global;
  std::vector<Formula> local;
  std::vector<ArgumentSpec> arguments;
  // If present, the other formulas have one more slot, for `step`.
  std::optional<Formula> repeat;
  std::vector<Formula> cluster;
  std::string where;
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
  std::string target;  // As in v1::Plan.
  std::vector<ParameterSpec> parameters;
  std::vector<Formula> constraints;
  std::vector<BufferSpec> scratch;
  std::vector<LaunchSpec> launches;
  std::vector<BufferSpec> prepared;
  std::vector<LaunchSpec> prepare;
  // If present, this picks each candidate's source from `variants`, and `source` is the first one.
  std::optional<Formula> variant;
  std::vector<std::string> variants;
  v1::Language language = v1::LANGUAGE_OPENCL;  // The workload's.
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

// A manifest's [caller]: an attached program gives each input that has no fill.
struct CallerSpec {
  std::string functions;         // Identifies the program's functions that take part in checks.
  std::optional<Formula> fresh;  // True at the sizes where it can draw new inputs.
};

struct Workload {
  std::string id;  // The digest of its files.
  std::string name;
  std::string description;
  v1::Language language = v1::LANGUAGE_OPENCL;
  bool captured = false;  // Whether it holds a program's source and buffers.
  bool built_in = false;
  bool holds_constants = false;  // Whether its dataset is an application's constant inputs.
  Sizes default_sizes;
  std::optional<Formula> flops;
  std::optional<Formula> bytes;
  std::vector<BufferSpec> buffers;
  std::vector<BufferSpec> scalars;
  std::vector<DataType> structs;
  std::vector<Dataset> datasets;
  // If set, DropData() has freed the files' data, and this function reads the workload again.
  std::function<absl::StatusOr<std::shared_ptr<const Workload>>()> reload;
  std::optional<BandsSpec> bands;
  std::optional<CallerSpec> caller;
  std::map<std::string, std::string> table_digests;  // By the table's name.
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

// The source of the candidate whose values end `slots`, without the parameters' macros.
absl::StatusOr<const std::string*> SourceOf(const Strategy& strategy, const expr::List& slots);

// The size of its source, or of all its variants.
size_t SourceBytes(const Strategy& strategy);

// Whether some output of the workload is checked in this way.
bool HasCallersCheck(const Workload& workload, CallersCheck check);

// Returns the name of each of a list's buffers, parameters or strategies.
template <typename Named>
std::vector<std::string> NamesOf(const std::vector<Named>& list) {
  std::vector<std::string> names;
  names.reserve(list.size());
  for (const Named& each : list) names.push_back(each.name);
  return names;
}

// Adds the buffers' TraitsText() and the scalars. It adds nothing if there are none.
void AddTraits(const Workload& workload, Digester& digester);

// Frees the bytes of the workload's data, which only a job needs.
void DropData(Workload& workload);
// Returns the workload with its data, reloading it if needed. `workload` must outlive the result.
absl::StatusOr<std::shared_ptr<const Workload>> WithData(const Workload& workload);
bool HasData(const Workload& workload);
// Whether it can be checked only at sizes that its files or its caller's data fit, since not all
// its data can be generated.
bool NeedsData(const Workload& workload);
// The file that gives a buffer's initial contents, or null. `dataset` may be null.
const DataFile* InputFile(const Workload& workload, const Dataset* dataset, size_t buffer);
// The default sizes, with the dataset's in their place.
Sizes SizesOf(const Workload& workload, const Dataset& dataset);

// The name of a workload that `hone run` has captured ends in this many hexadecimal digits.
inline constexpr int kCaptureDigestDigits = 12;
bool IsCapturedByRun(const Workload& workload);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_WORKLOAD_H_
