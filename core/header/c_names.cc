#include "core/header/c_names.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/expr/value.h"

namespace hone::header {
namespace {

constexpr absl::string_view kReservedWords =
    " I alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await"
    " co_return co_yield compl complex concept const const_cast consteval constexpr constinit"
    " continue decltype default delete do double dynamic_cast else enum errno explicit export"
    " extern false float for friend goto i386 if imaginary inline int linux long math_errhandling"
    " mutable namespace new noexcept noreturn not not_eq nullptr operator or or_eq private"
    " protected public register reinterpret_cast requires restrict return short signed sizeof"
    " static static_assert static_cast stderr stdin stdout struct switch template this"
    " thread_local throw true try typedef typeid typename typeof typeof_unqual union unix unsigned"
    " using virtual void volatile while xor xor_eq ";

// Apart from those in kReservedWords, standard macros are in capitals and longer than two letters.
bool IsReserved(const std::string& name) {
  const bool like_macro = name.size() > 2 && std::ranges::none_of(name, absl::ascii_islower);
  return like_macro || name[0] == '_' || absl::StartsWith(name, "M_") ||
         absl::EndsWith(name, "_t") ||
         absl::StrContains(kReservedWords, absl::StrCat(" ", name, " "));
}

// Gives each name its `spelling`, with a number after it where that is taken.
template <typename Spelling>
std::vector<std::string> Distinct(const std::vector<std::string>& names, const Spelling& spelling) {
  std::vector<std::string> identifiers(names.size());
  std::set<std::string> taken;
  for (const bool unchanged : {true, false}) {
    for (size_t k = 0; k < names.size(); ++k) {
      const std::string wanted = spelling(names[k]);
      if ((wanted == names[k]) != unchanged) continue;
      identifiers[k] = wanted;
      for (int number = 2; !taken.insert(identifiers[k]).second; ++number) {
        identifiers[k] = absl::StrCat(wanted, "_", number);
      }
    }
  }
  return identifiers;
}

}  // namespace

std::string Quote(absl::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '\n') {
      quoted += "\\n";
    } else if (c == '"' || c == '\\' || (c == '?' && quoted.back() == '?')) {
      quoted += {'\\', c};
    } else if (!absl::ascii_isprint(c) || c == '$' || c == '@') {
      absl::StrAppendFormat(&quoted, "\\%03o", static_cast<unsigned char>(c));
    } else {
      quoted += c;
    }
  }
  return quoted + '"';
}

std::string IntegerLiteral(int64_t number) {
  return number == std::numeric_limits<int64_t>::min() ? "INT64_MIN" : absl::StrCat(number);
}

std::string FloatLiteral(double number) {
  if (std::isnan(number)) return "NAN";
  if (std::isinf(number)) return number < 0 ? "-HUGE_VAL" : "HUGE_VAL";
  return expr::Value(number).Text();
}

std::vector<std::string> WorkloadIdentifiers(const std::vector<std::string>& names) {
  return Distinct(names, [](std::string name) {
    std::ranges::replace_if(name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
    return name;
  });
}

std::vector<std::string> SizeIdentifiers(const std::vector<std::string>& names) {
  return Distinct(names,
                  [](const std::string& name) { return IsReserved(name) ? "size_" + name : name; });
}

}  // namespace hone::header
