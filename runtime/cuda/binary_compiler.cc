#include "runtime/cuda/binary_compiler.h"

#include <unistd.h>

#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/digest.h"
#include "core/base/spelling.h"
#include "core/base/text.h"
#include "core/workload/source/build_options.h"
#include "core/workload/source/source.h"
#include "runtime/cuda/driver.h"
#include "runtime/cuda/standard_headers.h"
#include "runtime/cuda/translation_unit.h"

namespace hone::runtime::cuda {
namespace {

// NVRTC's name for the place where it reads the name expressions.
constexpr const char* kNameMap = "__nv_name_map(";

std::optional<v1::Binary> ReadCached(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  v1::Binary binary;
  if (!file || !binary.ParseFromIstream(&file) || binary.entry_points().empty())
    return std::nullopt;
  std::error_code ignored;  // The daemon trims the cache by the time of the last use.
  std::filesystem::last_write_time(path, std::filesystem::file_time_type::clock::now(), ignored);
  return binary;
}

// A failure only costs another build.
void WriteCached(const std::filesystem::path& path, const v1::Binary& binary) {
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  const std::filesystem::path partial = absl::StrCat(path.string(), ".", gettid());
  std::ofstream file(partial, std::ios::binary);
  if (binary.SerializeToOstream(&file) && file.flush())
    std::filesystem::rename(partial, path, ignored);
  std::filesystem::remove(partial, ignored);
}

// Identifies the toolkit's headers, which an upgrade can change apart from NVRTC.
std::string HeadersStamp(const NvrtcInstallation& installation) {
  std::string stamp;
  for (const std::filesystem::path& folder : installation.header_folders) {
    std::error_code ignored;
    absl::StrAppend(&stamp, folder.string(), ";",
                    std::filesystem::last_write_time(folder, ignored).time_since_epoch().count());
  }
  return stamp;
}

// Whether the header that an error names is one that every whole toolkit has.
bool LacksToolkitHeader(absl::string_view error, const NvrtcInstallation& installation) {
  if (!absl::StrContains(error, "open source file")) return false;
  const auto names = [&](const char* start) {
    return absl::StrContains(error, absl::StrCat("\"", start));
  };
  const auto has = [&](const char* file) {
    return std::ranges::any_of(installation.header_folders,
                               [&](const std::filesystem::path& folder) {
                                 std::error_code ignored;
                                 return std::filesystem::exists(folder / file, ignored);
                               });
  };
  const bool is_whole = has("cuda_fp16.h") && has("crt/mma.h") && has("cuda/std/cstdint");
  return !is_whole && (names("cuda") || names("crt/") || names("nv/") || names("cub/") ||
                       names("mma.h") || names("cooperative_groups") || names("vector_"));
}

// Explains an error in a name expression, whose text the user has not written.
std::string ExplainName(const TranslationUnit& unit, const std::string& log,
                        absl::string_view error) {
  const std::string cause(error.substr(error.find("error") + std::strlen("error: ")));
  // The log quotes the expression on the next line.
  const absl::string_view quoted =
      std::vector<absl::string_view>(
          absl::StrSplit(absl::string_view(log).substr(error.data() - log.data()),
                         absl::MaxSplits('\n', 2)))
          .at(1);
  const auto is_quoted = [&](const std::string& name) {
    return absl::EndsWith(quoted, "&" + name) || absl::StrContains(quoted, "&" + name + "))");
  };
  if (const auto symbol = std::ranges::find_if(unit.symbols, is_quoted);
      symbol != unit.symbols.end())
    return absl::StrCat("the source has no __constant__ or __device__ variable \"", *symbol,
                        "\": ", cause);
  const auto kernel = std::ranges::find_if(unit.kernels, is_quoted);
  if (kernel == unit.kernels.end()) return std::string(error);
  std::vector<std::string> declared =
      DeclaredKernels(unit.source.substr(unit.source.find("#line 1\n")));
  const std::string path = kernel->substr(0, kernel->find('<'));
  if (std::ranges::count(declared, path.substr(path.rfind(':') + 1)) == 0)
    return absl::StrCat("the source has no kernel \"", *kernel, "\"", Suggestion(path, declared));
  return absl::StrCat(
      "\"", *kernel, "\" does not name one kernel (", cause,
      "); write its namespace and its template's arguments, as in a::scale<float, 4>");
}

[[noreturn]] void FailBuild(const Nvrtc& nvrtc, const TranslationUnit& unit,
                            const std::string& log) {
  std::string detail = "error: NVRTC has failed without a message\n" + log;
  for (const absl::string_view line : absl::StrSplit(log, '\n')) {
    // Quoted source is indented.
    if (absl::StartsWith(line, " ") ||
        !(absl::StrContains(line, "error") || absl::StrContains(line, "fatal")) ||
        absl::StrContains(line, "): warning")) {
      continue;
    }
    if (LacksToolkitHeader(line, nvrtc.installation())) {
      throw Unavailable(absl::StrCat("the headers of ", nvrtc.version(), " are not all installed (",
                                     line, "): ", nvrtc.HeadersAdvice(), "; then run `hone stop`"));
    }
    detail = absl::StartsWith(line, kNameMap) ? ExplainName(unit, log, line)
             : absl::StartsWith(log, line)    ? log
                                              : absl::StrCat(line, "\n", log);
    break;
  }
  if (const std::string code = BlankComments(unit.source);
      absl::StrContains(code, "<<<") && !absl::StrContains(code, "__CUDACC_RTC__")) {
    detail.insert(std::min(detail.find('\n'), detail.size()),
                  "; put any code for the host within #ifndef __CUDACC_RTC__");
  }
  throw CandidateFault(v1::TRIAL_STATUS_BUILD_FAILED,
                       std::string(absl::StripTrailingAsciiWhitespace(detail)));
}

}  // namespace

std::string ArchitectureOf(int compute_capability) {
  return absl::StrCat("sm_", compute_capability, compute_capability >= 90 ? "a" : "");
}

BinaryCompiler::BinaryCompiler(const Nvrtc& nvrtc, int compute_capability,
                               std::filesystem::path cache_folder, const std::string& architecture)
    : nvrtc_(nvrtc),
      compute_capability_(compute_capability),
      architecture_(architecture.empty() ? ArchitectureOf(compute_capability) : architecture),
      cache_folder_(std::move(cache_folder)) {}

v1::Binary BinaryCompiler::Compile(const v1::Plan& plan) const {
  const TranslationUnit unit = Translate(plan);
  std::vector<std::string> options = NvrtcOptions(plan.build_options());
  // With the second, a helper needs no __device__.
  options.insert(options.end(),
                 {"--gpu-architecture=" + architecture_, "--device-as-default-execution-space"});
  Digester digester;
  digester.Add(unit.source, absl::StrJoin(unit.name_expressions, "\n"),
               absl::StrJoin(options, "\n"), nvrtc_.version(), HeadersStamp(nvrtc_.installation()));
  for (const HeaderText& header : StandardHeaders()) digester.Add(header.name, header.text);
  const std::filesystem::path cached = cache_folder_ / digester.Finish();
  if (!cache_folder_.empty()) {
    if (std::optional<v1::Binary> binary = ReadCached(cached)) return *std::move(binary);
  }

  NvrtcResult result = nvrtc_.Compile(unit.source, StandardHeaders(), unit.name_expressions,
                                      compute_capability_, std::move(options));
  if (!result.has_compiled) FailBuild(nvrtc_, unit, result.log + "\n");
  v1::Binary binary;
  binary.set_architecture(architecture_);
  binary.set_code(std::move(result.cubin));
  for (v1::EntryPoint& each : EntryPointsOf(unit, result.lowered_names))
    *binary.add_entry_points() = std::move(each);
  binary.set_log(ValidUtf8(result.log));
  if (!cache_folder_.empty()) WriteCached(cached, binary);
  return binary;
}

}  // namespace hone::runtime::cuda
