#include "client/layer/memory_search.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdio>
#include <cstring>
#include <memory>
#include <set>
#include <string_view>
#include <tuple>

#include "client/layer/code_filter.h"
#include "core/base/descriptor.h"
#include "core/base/workload_limits.h"

namespace hone::layer {
namespace {

constexpr uint64_t kMostSearchedBytes = uint64_t{2} << 30;
// Larger mappings are mere reservations, or data.
constexpr uint64_t kLargestMappingBytes = uint64_t{64} << 30;
constexpr size_t kMostOffers = 8;
constexpr uint64_t kWindowBytes = 16 << 20;
constexpr uint64_t kLongestSourceBytes = kMaxTextFileBytes;
constexpr std::string_view kBlanks = " \t\n\v\f\r";

struct Mapping {
  uint64_t begin = 0;
  uint64_t end = 0;
  std::string path;
  bool is_program = false;  // Whether it is a part of the executable or of a library.
};

// The process's own readable memory. Shared mappings are left out, since they may be a device's.
std::vector<Mapping> PrivateMappings() {
  const std::unique_ptr<FILE, int (*)(FILE*)> list(std::fopen("/proc/self/maps", "re"), fclose);
  std::vector<Mapping> mappings;
  std::set<std::string> programs;
  for (std::string line(PATH_MAX + 256, '\0');
       list != nullptr && std::fgets(line.data(), static_cast<int>(line.size()), list.get());) {
    // A line starts like "7f00-7f80 r--p".
    char* rest = nullptr;
    const uint64_t begin = std::strtoull(line.c_str(), &rest, 16);
    const uint64_t end = std::strtoull(rest + 1, &rest, 16);
    const char* const slash = std::strchr(rest, '/');
    const std::string path = slash != nullptr ? slash : "";
    if (rest[3] == 'x' && !path.empty()) programs.insert(path);
    if (rest[1] == 'r' && rest[4] == 'p' && !path.starts_with("/dev/"))
      mappings.push_back({begin, end, path});
  }
  for (Mapping& mapping : mappings) mapping.is_program = programs.contains(mapping.path);
  return mappings;
}

// Reading a page that is not resident would take memory. A library's constants are read anyway,
// since the program need not have touched them.
std::vector<Mapping> PartsToRead(const Mapping& mapping) {
  if (mapping.is_program) return {mapping};
  const uint64_t size_bytes = mapping.end - mapping.begin;
  if (size_bytes > kLargestMappingBytes) return {};
  const uint64_t page_bytes = sysconf(_SC_PAGESIZE);
  std::vector<unsigned char> pages(size_bytes / page_bytes);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  if (mincore(reinterpret_cast<void*>(mapping.begin), size_bytes, pages.data()) != 0) return {};
  std::vector<Mapping> parts;
  for (size_t k = 0; k < pages.size(); ++k) {
    if ((pages[k] & 1) == 0) continue;
    const uint64_t start = mapping.begin + k * page_bytes;
    if (parts.empty() || parts.back().end != start) parts.push_back({start});
    parts.back().end = start + page_bytes;
  }
  return parts;
}

bool IsAscii(char c) { return static_cast<unsigned char>(c) < 0x80; }
bool IsTextByte(char c) {
  return !IsAscii(c) || (c >= ' ' && c <= '~') || (c >= '\t' && c <= '\r');
}

// How many of the names stand in the text as a function's name does in its definition.
int CountDefined(std::string_view text, const std::vector<std::string>& names) {
  const auto is_defined = [&](const std::string& name) {
    for (size_t at = text.find(name, 1); at != text.npos; at = text.find(name, at + 1)) {
      const size_t next = text.find_first_not_of(kBlanks, at + name.size());
      if (kBlanks.find(text[at - 1]) != text.npos && next != text.npos && text[next] == '(')
        return true;
    }
    return false;
  };
  if (text.find("void") == text.npos || text.find('}') == text.npos) return 0;
  return static_cast<int>(std::ranges::count_if(names, is_defined));
}

// The whole text around `at`. `bytes` starts on a multiple of 8.
std::string_view TextAround(std::string_view bytes, size_t at) {
  size_t begin = at;
  size_t end = at;
  while (begin > 0 && IsTextByte(bytes[begin - 1])) --begin;
  while (end < bytes.size() && IsTextByte(bytes[end])) ++end;
  // A string's header may end in a word that looks like text, such as a hash.
  const size_t next_word = std::min((begin + 8) / 8 * 8, at);
  const std::string_view start = bytes.substr(begin, next_word - begin);
  if (!std::ranges::all_of(start, IsAscii) && !start.starts_with("\xEF\xBB\xBF")) begin = next_word;
  return bytes.substr(begin, end - begin);
}

// The mapping's texts that define any of the kernels. Those that define most come first, and then
// the shortest, since a longer one may be a script that quotes the source.
std::vector<std::string> SourcesIn(const Descriptor& memory, const Mapping& mapping,
                                   const std::vector<std::string>& names,
                                   const std::string& options) {
  constexpr std::string_view kWord = "kernel";
  std::set<std::tuple<int, size_t, std::string>> ranked;
  std::string window;
  for (uint64_t start = mapping.begin; start < mapping.end; start += kWindowBytes) {
    // The margins hold the rest of any source that has the word within the window.
    const uint64_t margin = std::min(kLongestSourceBytes, start - mapping.begin);
    window.resize(margin + std::min(kWindowBytes + kLongestSourceBytes, mapping.end - start));
    const ssize_t length =
        pread(memory.get(), window.data(), window.size(), static_cast<off_t>(start - margin));
    const std::string_view bytes(window.data(), std::max<ssize_t>(length, 0));
    for (size_t at = bytes.find(kWord, margin); at < margin + kWindowBytes;) {
      const std::string_view text = TextAround(bytes, at);
      if (text.size() <= kLongestSourceBytes && CountDefined(text, names) > 0) {
        const std::string code = WithoutComments(text);
        if (const int count = CountDefined(code, names); count > 0 && IsWhollyCode(code, options))
          ranked.emplace(-count, code.size(), code);
      }
      if (ranked.size() > kMostOffers) ranked.erase(std::prev(ranked.end()));
      at = bytes.find(kWord, text.end() - bytes.begin());
    }
  }
  std::vector<std::string> sources;
  sources.reserve(ranked.size());
  for (const auto& [count, size, text] : ranked) sources.push_back(text);
  return sources;
}

}  // namespace

bool FindSourceInMemory(const std::vector<std::string>& kernel_names, const std::string& options,
                        const std::function<bool(const std::string& source)>& accept) {
  // A library keeps its sources together, so the search starts where the last one ended.
  static std::atomic<uint64_t> last_found = 0;
  std::vector<Mapping> mappings = PrivateMappings();
  std::ranges::sort(mappings, {}, [last = last_found.load()](const Mapping& mapping) {
    return mapping.begin == last ? 0 : mapping.end - mapping.begin;
  });
  // Reading through this file gives an error where a pointer would give a signal.
  const Descriptor memory(open("/proc/self/mem", O_RDONLY | O_CLOEXEC));
  std::set<std::string> offered;
  uint64_t searched_bytes = 0;
  for (const Mapping& mapping : mappings) {
    for (const Mapping& part : PartsToRead(mapping)) {
      searched_bytes += part.end - part.begin;
      if (!memory.valid() || searched_bytes > kMostSearchedBytes) return false;
      for (const std::string& source : SourcesIn(memory, part, kernel_names, options)) {
        if (!offered.insert(source).second) continue;
        if (offered.size() > kMostOffers) return false;
        if (!accept(source)) continue;
        last_found = mapping.begin;
        return true;
      }
    }
  }
  return false;
}

}  // namespace hone::layer
