#include "core/header/definitions.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/header/c_names.h"

namespace hone::header {
namespace {

// C99 guarantees string literals, and source lines, of 4095 bytes. An escape takes four.
constexpr size_t kMaxLiteralBytes = 4000;
constexpr size_t kMaxLineBytes = 200;

}  // namespace

std::string Definitions::Define(const char* kind, const std::string& before,
                                const std::string& after) {
  const auto [entry, is_new] = names_.try_emplace(before + after);
  if (is_new) {
    entry->second = absl::StrCat("$_impl_", kind, names_.size());
    absl::StrAppend(&text_, "\n", before, " ", entry->second, after);
  }
  return entry->second;
}

std::string Definitions::String(const std::string& text) {
  if (text.size() <= kMaxLineBytes) return Quote(text);
  if (text.size() <= kMaxLiteralBytes - kMaxLineBytes) return Pieces(text)[0];
  std::string rows;
  for (size_t k = 0; k < text.size(); ++k) {
    absl::StrAppendFormat(&rows, "%s'\\%o',", k % 12 == 0 ? "\n  " : " ",
                          static_cast<unsigned char>(text[k]));
  }
  return Table("char", rows.substr(1) + " 0\n");
}

std::vector<std::string> Definitions::Pieces(const std::string& text) {
  const auto [entry, is_new] = pieces_.try_emplace(text);
  for (absl::string_view rest = text; is_new && !rest.empty();) {
    std::string lines;
    for (size_t total = 0; !rest.empty() && total + kMaxLineBytes <= kMaxLiteralBytes;) {
      absl::string_view line = rest.substr(0, kMaxLineBytes);
      if (const size_t end = line.find('\n'); end != line.npos) line = line.substr(0, end + 1);
      absl::StrAppend(&lines, "\n  ", Quote(line));
      total += line.size();
      rest.remove_prefix(line.size());
    }
    entry->second.push_back(
        Define("text", "static const char", absl::StrCat("[] =", lines, ";\n")));
  }
  return entry->second;
}

std::string Definitions::Bytes(const std::string& bytes) {
  constexpr size_t kBytesInALine = 32;
  std::string rows;
  for (size_t k = 0; k < bytes.size(); ++k) {
    absl::StrAppend(&rows, k % kBytesInALine == 0 ? "\n  " : "",
                    int{static_cast<unsigned char>(bytes[k])}, ",");
  }
  return Table("unsigned char", rows.substr(1) + "\n");
}

std::string Definitions::Function(const std::string& body) {
  return Define("fill", "@_IMPL_FUNCTION @_IMPL_COLD $_status",
                absl::StrCat("(const int64_t* s, $_plan* plan) {\n", body, "}\n"));
}

std::string Definitions::StepFunction(const std::string& body) {
  return Define("step", "@_IMPL_FUNCTION $_status",
                absl::StrCat("(const int64_t* s, $_launch* launch) {\n", body, "}\n"));
}

std::string Definitions::Table(const std::string& type, const std::string& rows) {
  return Define("table", "static const " + type, absl::StrCat("[] = {\n", rows, "};\n"));
}

}  // namespace hone::header
