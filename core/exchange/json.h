// A JSON tree in which each value has its line number, so that errors can point into the file.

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

// Thrown inside the readers of JSON formats. Each reader turns it into a Status before returning.
struct JsonError {
  int line = 0;
  std::string message;
};

// One value in a JSON file. Each accessor throws JsonError if the value is of another kind.
struct Json {
  enum class Kind : uint8_t { kNull, kScalar, kArray, kObject };

  Kind kind = Kind::kNull;
  bool is_item = false;  // Whether the value is an item of an array.
  int line = 0;
  std::string key;              // An array's items have the array's key.
  expr::Value scalar;           // true and false are 1 and 0.
  uint64_t large_unsigned = 0;  // The exact integer if it is 2^63 or more, and otherwise 0.
  std::vector<Json> items;      // An array's items or an object's members, in the order written.

  template <typename... Pieces>
  [[noreturn]] void Refuse(const Pieces&... pieces) const {
    throw JsonError{line, absl::StrCat(pieces...)};
  }

  bool is_string() const { return kind == Kind::kScalar && scalar.is_string(); }
  const std::string& String() const;
  const std::string& OneOf(const std::vector<std::string>& words) const;
  const expr::Value& Number() const;
  // Returns a whole number that is not negative.
  int64_t Count() const;
  // Returns a string as it is, or a number's text.
  std::string Text() const;

  const std::vector<Json>& Items(size_t most = kMaxJsonValues) const;
  const std::vector<Json>& Members() const;
  // Returns null if the member is absent or null. Throws if the key appears twice.
  const Json* Find(std::string_view name) const;
  const Json& Require(std::string_view name) const;
};

// Saves memory: each item of the top-level array `key` is passed to `take` and left out of the
// tree.
struct JsonStream {
  std::string key;
  std::function<void(const Json&)> take;
};

// Throws JsonError if `text` is not JSON, or exceeds kMaxJsonDepth or kMaxJsonValues.
Json ParseJson(const std::string& text, const JsonStream& stream = {});

}  // namespace hone

#endif  // HONE_CORE_EXCHANGE_JSON_H_
