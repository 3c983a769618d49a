// JSON whose values know their lines, so that errors can point into the file.

#ifndef HONE_CORE_EXCHANGE_JSON_H_
#define HONE_CORE_EXCHANGE_JSON_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/expr/value.h"

namespace hone {

inline constexpr size_t kMaxJsonDepth = 64;
inline constexpr size_t kMaxJsonValues = size_t{1} << 20;

// How the readers of JSON formats unwind. Each catches it at its entry point.
struct JsonError {
  int line = 0;
  std::string message;
};

// Each accessor throws JsonError if the value is not what it asks for.
struct Json {
  enum class Kind : uint8_t { kNull, kScalar, kArray, kObject };

  Kind kind = Kind::kNull;
  bool is_item = false;  // Of an array.
  int line = 0;
  std::string key;              // An array's items have the array's.
  expr::Value scalar;           // true and false are 1 and 0.
  uint64_t large_unsigned = 0;  // A whole number from 2^63 up, which `scalar` has rounded; else 0.
  std::vector<Json> items;      // Of an array or an object, in the order written.

  template <typename... Pieces>
  [[noreturn]] void Refuse(const Pieces&... pieces) const {
    throw JsonError{line, absl::StrCat(pieces...)};
  }

  bool is_string() const { return kind == Kind::kScalar && scalar.is_string(); }
  const std::string& String() const;
  const std::string& OneOf(const std::vector<std::string>& words) const;
  const expr::Value& Number() const;
  // A whole number that is not negative.
  int64_t Count() const;
  // A string as it is, or a number's text.
  std::string Text() const;

  const std::vector<Json>& Items(size_t most = kMaxJsonValues) const;
  const std::vector<Json>& Members() const;
  // Null if the member is absent or null. A key that appears twice is a fault.
  const Json* Find(std::string_view name) const;
  const Json& Require(std::string_view name) const;
};

// The items of one array in the outermost object, which are handed over and not kept.
struct JsonStream {
  std::string key;
  std::function<void(const Json&)> take;
};

// Throws JsonError, also past the limits above.
Json ParseJson(const std::string& text, const JsonStream& stream = {});

}  // namespace hone

#endif  // HONE_CORE_EXCHANGE_JSON_H_
