#include "core/expr/value.h"

#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace hone::expr {
namespace {

// Formats a float as Python's repr() does.
std::string FloatText(double number) {
  const double magnitude = std::abs(number);
  const bool fixed = magnitude == 0 || (magnitude >= 1e-4 && magnitude < 1e16);
  std::array<char, 40> buffer{};
  const auto format = fixed ? std::chars_format::fixed : std::chars_format::scientific;
  std::string text(buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number, format).ptr);
  if (fixed && text.find('.') == std::string::npos) text += ".0";
  return text;
}

}  // namespace

Value Value::FromText(const std::string& text) {
  if (int64_t integer = 0; absl::SimpleAtoi(text, &integer)) return Value(integer);
  if (double number = 0; absl::SimpleAtod(text, &number) && std::isfinite(number)) {
    return Value(number);
  }
  return Value(text);
}

bool Value::Truth() const {
  if (is_number()) return as_double() != 0;
  return is_string() ? !as_string().empty() : !as_list().empty();
}

std::string Value::Text() const {
  if (is_int()) return absl::StrCat(as_int());
  if (is_float()) return FloatText(as_double());
  if (is_string()) return as_string();
  const auto append = [](std::string* out, const Value& item) { *out += item.Text(); };
  return absl::StrCat("[", absl::StrJoin(as_list(), ", ", append), "]");
}

const char* Value::KindName() const {
  constexpr std::array kNames = {"an integer", "a float", "a string", "a list"};
  return kNames[data_.index()];
}

}  // namespace hone::expr
