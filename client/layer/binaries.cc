#include "client/layer/binaries.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "client/layer/memory_search.h"
#include "core/base/directive.h"

namespace hone::layer {
namespace {

// A program that ships only binaries pays for this many searches in a row, and no more.
constexpr int kMostVainSearches = 4;

std::string BinaryName(std::string_view binary) {
  return std::to_string(binary.size()) + "-" +
         std::to_string(std::hash<std::string_view>()(binary));
}

// In alphabetical order.
std::vector<std::string> KernelNamesOf(cl_program program) {
  std::vector<std::string> names(1);
  for (const char c : InfoText(driver.clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES)) {
    c == ';' ? void(names.emplace_back()) : names.back().push_back(c);
  }
  std::erase(names, "");
  std::ranges::sort(names);
  return names;
}

bool AreOfOneBuild(std::string_view a, std::string_view b) {
  // PoCL's binary gains the code of each work-group size that has run. Its header has a hash of the
  // preprocessed source, the options and the device.
  constexpr size_t kPoclHeaderBytes = 72;
  const size_t compared = a.starts_with("poclbin") ? kPoclHeaderBytes : a.npos;
  return a.substr(0, compared) == b.substr(0, compared);
}

bool HasBinary(cl_program program, std::string_view wanted) {
  std::vector<std::string> binaries;
  for (const size_t size_bytes : BinarySizes(program)) binaries.emplace_back(size_bytes, '\0');
  std::vector<char*> places;
  places.reserve(binaries.size());
  for (std::string& binary : binaries) places.push_back(binary.data());
  return driver.clGetProgramInfo(program, CL_PROGRAM_BINARIES, places.size() * sizeof(char*),
                                 static_cast<void*>(places.data()), nullptr) == CL_SUCCESS &&
         std::ranges::any_of(binaries,
                             [&](const std::string& own) { return AreOfOneBuild(wanted, own); });
}

// Whether a file that is included outside any #if is missing, so that no build could succeed.
bool LacksInclude(std::string_view source, const std::string& options) {
  const size_t forced_count = GatherSources("\n", options, ".").size();
  for (int depth = 0; !source.empty();) {
    const std::string line(source.substr(0, source.find('\n')));
    source.remove_prefix(std::min(line.size() + 1, source.size()));
    const std::string_view name = SplitDirective(line).name;
    depth += name.starts_with("if") - (name == "endif");
    if (depth == 0 && name == "include" && GatherSources(line, options, ".").size() == forced_count)
      return true;
  }
  return false;
}

}  // namespace

void NoteBinary(std::string_view binary, const KernelRecord& note) {
  // Another thread or process may be reading the note, or writing the same one.
  const std::string draft = session->folder() + "/draft-" + std::to_string(gettid());
  const std::string path = session->NewBinariesFolder() + "/" + BinaryName(binary);
  mkdir(session->NewBinariesFolder().c_str(), S_IRWXU);
  if (!AppendToFile(draft, Encode(note)) || std::rename(draft.c_str(), path.c_str()) != 0)
    unlink(draft.c_str());
}

std::optional<KernelRecord> FindNoteOfBinary(std::string_view binary) {
  const std::string name = BinaryName(binary);
  for (const std::string& folder : {session->NewBinariesFolder(), session->KnownBinariesFolder()}) {
    const std::string path = std::string(folder).append("/").append(name);
    if (std::optional<KernelRecord> note = ReadRecord<KernelRecord>(path)) {
      utimensat(AT_FDCWD, path.c_str(), nullptr, 0);  // The least recently used are deleted first.
      return note;
    }
  }
  return std::nullopt;
}

std::vector<size_t> BinarySizes(cl_program program) {
  std::vector<size_t> sizes(
      Info<cl_uint>(driver.clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES));
  if (driver.clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizes.size() * sizeof(size_t),
                              sizes.data(), nullptr) != CL_SUCCESS) {
    sizes.clear();
  }
  return sizes;
}

std::optional<std::string> RecoverSource(cl_program program, cl_device_id device,
                                         std::string_view binary, const std::string& options) {
  static std::atomic<int> vain_count = 0;
  const std::vector<std::string> names = KernelNamesOf(program);
  if (names.empty() || vain_count >= kMostVainSearches) return std::nullopt;
  const auto context = Info<cl_context>(driver.clGetProgramInfo, program, CL_PROGRAM_CONTEXT);
  std::optional<std::string> found;
  FindSourceInMemory(names, options, [&](const std::string& source) {
    if (LacksInclude(source, options)) return false;
    const char* text = source.c_str();
    const OwnedHandle<cl_program> built(
        driver.clCreateProgramWithSource(context, 1, &text, nullptr, nullptr));
    if (built != nullptr &&
        driver.clBuildProgram(built.get(), 1, &device, options.c_str(), nullptr, nullptr) == 0 &&
        KernelNamesOf(built.get()) == names && HasBinary(built.get(), binary)) {
      found = source + "\n" + kFoundInMemory;
    }
    return found.has_value();
  });
  vain_count = found ? 0 : vain_count + 1;
  return found;
}

}  // namespace hone::layer
