#ifndef HONE_CORE_EXPR_VALUE_H_
#define HONE_CORE_EXPR_VALUE_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace hone::expr {

class Value;
using List = std::vector<Value>;

// An expression's value: an integer, a float, a string or a list. As in Python, True and False are
// the integers 1 and 0. Immutable and cheap to copy; safe from any thread.
class Value {
 public:
  Value() = default;
  explicit Value(int64_t number) : data_(number) {}
  explicit Value(int number) : data_(int64_t{number}) {}
  explicit Value(bool truth) : data_(int64_t{truth ? 1 : 0}) {}
  explicit Value(double number) : data_(number) {}
  explicit Value(std::string text) : data_(std::make_shared<const std::string>(std::move(text))) {}
  explicit Value(const char* text) : Value(std::string(text)) {}
  explicit Value(List items) : data_(std::make_shared<const List>(std::move(items))) {}

  // Returns a number if `text` spells one, and otherwise a string.
  static Value FromText(const std::string& text);

  bool is_int() const { return data_.index() == 0; }
  bool is_float() const { return data_.index() == 1; }
  bool is_number() const { return data_.index() <= 1; }
  bool is_string() const { return data_.index() == 2; }
  bool is_list() const { return data_.index() == 3; }

  // Each accessor requires the matching kind, except that as_double() takes an integer too.
  int64_t as_int() const { return std::get<0>(data_); }
  double as_double() const { return is_int() ? static_cast<double>(as_int()) : std::get<1>(data_); }
  const std::string& as_string() const { return *std::get<2>(data_); }
  const List& as_list() const { return *std::get<3>(data_); }

  // Returns the truth value, as in Python: zero and empty are false.
  bool Truth() const;

  // Returns the value as a macro's text, whatever the locale. A string has no quotes. A float has
  // its shortest exact text, with a point or an exponent.
  std::string Text() const;

  // Returns "an integer", "a float", "a string" or "a list", for messages.
  const char* KindName() const;

 private:
  std::variant<int64_t, double, std::shared_ptr<const std::string>, std::shared_ptr<const List>>
      data_;
};

}  // namespace hone::expr

#endif  // HONE_CORE_EXPR_VALUE_H_
