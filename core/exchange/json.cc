#include "core/exchange/json.h"

#include <algorithm>
#include <iterator>
#include <nlohmann/json.hpp>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/base/spelling.h"
#include "core/expr/numbers.h"

namespace hone {
namespace {

struct LineCount {
  int line = 1;
  int token_line = 1;  // This can lag `line`, since the parser reads one character past a number.
};

// Counts the lines that the parser reads, since its events carry no line numbers.
struct CountingIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  reference operator*() const { return *at; }
  bool operator==(const CountingIterator&) const = default;
  CountingIterator& operator++() {
    if (!absl::ascii_isspace(*at)) lines->token_line = lines->line;
    if (*at++ == '\n') ++lines->line;
    return *this;
  }

  const char* at;
  LineCount* lines;
};

// Builds a Json tree from the events of nlohmann::json::sax_parse.
class TreeBuilder {
 public:
  TreeBuilder(const LineCount& lines, const JsonStream& stream) : lines_(lines), stream_(stream) {}

  bool null() { return Add(Start(Json::Kind::kNull)); }
  bool boolean(bool truth) { return AddScalar(expr::Value(truth)); }
  bool number_integer(int64_t number) { return AddScalar(expr::Value(number)); }
  bool number_unsigned(uint64_t number) {
    if (std::in_range<int64_t>(number)) return number_integer(static_cast<int64_t>(number));
    Json value = Start(Json::Kind::kScalar);
    value.scalar = expr::Value(static_cast<double>(number));
    value.large_unsigned = number;
    return Add(std::move(value));
  }
  bool number_float(double number, const std::string&) { return AddScalar(expr::Value(number)); }
  bool string(std::string& text) { return AddScalar(expr::Value(std::move(text))); }
  bool binary(nlohmann::json::binary_t&) { return null(); }
  bool key(std::string& name) {
    key_ = std::move(name);
    return true;
  }
  bool start_object(size_t) { return Open(Json::Kind::kObject); }
  bool start_array(size_t) { return Open(Json::Kind::kArray); }
  bool end_object() { return Close(); }
  bool end_array() { return Close(); }
  bool parse_error(size_t position, const std::string&, const std::exception& error) {
    constexpr size_t kLongest = 200;
    const std::string what = error.what();
    const size_t dash = what.find(" - ");
    Fail(absl::StrCat("this is not valid JSON at byte ", position, ": ") +
         what.substr(dash == std::string::npos ? what.find(' ') + 1 : dash + 3, kLongest));
  }

  Json Take() { return std::move(root_); }

 private:
  [[noreturn]] void Fail(std::string message) const {
    throw JsonError{lines_.token_line, std::move(message)};
  }

  bool InStream() const {
    return stream_.take && open_.size() == 2 && open_[0].kind == Json::Kind::kObject &&
           open_[1].kind == Json::Kind::kArray && open_[1].key == stream_.key;
  }

  Json Start(Json::Kind kind) {
    constexpr size_t kLongestInheritedKey = 32;
    if (InStream()) kept_before_item_ = kept_;
    if (++kept_ > kMaxJsonValues) Fail(absl::StrCat("more than ", kMaxJsonValues, " values"));
    const bool in_array = !open_.empty() && open_.back().kind == Json::Kind::kArray;
    return {.kind = kind,
            .is_item = in_array,
            .line = lines_.token_line,
            .key = in_array ? open_.back().key.substr(0, kLongestInheritedKey) : std::move(key_)};
  }

  bool Add(Json value) {
    if (InStream()) {
      stream_.take(value);
      kept_ = kept_before_item_;
    } else if (open_.empty()) {
      root_ = std::move(value);
    } else {
      open_.back().items.push_back(std::move(value));
    }
    return true;
  }

  bool AddScalar(expr::Value scalar) {
    Json value = Start(Json::Kind::kScalar);
    value.scalar = std::move(scalar);
    return Add(std::move(value));
  }

  bool Open(Json::Kind kind) {
    if (open_.size() == kMaxJsonDepth) {
      Fail(absl::StrCat("values are nested deeper than the limit of ", kMaxJsonDepth));
    }
    open_.push_back(Start(kind));
    return true;
  }

  bool Close() {
    Json value = std::move(open_.back());
    open_.pop_back();
    return Add(std::move(value));
  }

  const LineCount& lines_;
  const JsonStream& stream_;
  std::string key_ = "the file";
  std::vector<Json> open_;
  Json root_;
  size_t kept_ = 0;
  size_t kept_before_item_ = 0;
};

}  // namespace

const std::string& Json::String() const {
  if (!is_string()) Refuse(key, " must be a string in quotes");
  return scalar.as_string();
}

const std::string& Json::OneOf(const std::vector<std::string>& words) const {
  if (std::ranges::count(words, String()) == 0) {
    Refuse("unknown ", key, " \"", String(), "\"", Suggestion(String(), words));
  }
  return String();
}

const expr::Value& Json::Number() const {
  if (kind != Kind::kScalar || !scalar.is_number()) Refuse(key, " must be a number");
  return scalar;
}

int64_t Json::Count() const {
  int64_t count = -1;
  if (Number().is_int()) {
    count = scalar.as_int();
  } else if (!expr::Truncate(scalar.as_double(), count) ||
             static_cast<double>(count) != scalar.as_double()) {
    count = -1;
  }
  if (count < 0) Refuse(key, " is ", Text(), " but must be a whole number of at least 0");
  return count;
}

std::string Json::Text() const {
  if (kind != Kind::kScalar) Refuse(key, " must be a number or a string");
  return scalar.Text();
}

const std::vector<Json>& Json::Items(size_t most) const {
  if (kind != Kind::kArray) Refuse(key, " must be an array, in [brackets]");
  if (items.size() > most) Refuse(key, " may have at most ", most, " items");
  return items;
}

const std::vector<Json>& Json::Members() const {
  if (kind != Kind::kObject) Refuse("expected an object, in {braces}, in ", key);
  return items;
}

const Json* Json::Find(std::string_view name) const {
  const Json* found = nullptr;
  for (const Json& member : Members()) {
    if (member.key != name) continue;
    if (found != nullptr) member.Refuse(member.key, " is given twice; also on line ", found->line);
    found = &member;
  }
  return found != nullptr && found->kind != Kind::kNull ? found : nullptr;
}

const Json& Json::Require(std::string_view name) const {
  const Json* member = Find(name);
  if (member == nullptr)
    Refuse(is_item ? "an item of " : "", key, " lacks the key \"", std::string(name), "\"");
  return *member;
}

Json ParseJson(const std::string& text, const JsonStream& stream) {
  LineCount lines;
  TreeBuilder builder(lines, stream);
  nlohmann::json::sax_parse(CountingIterator{text.data(), &lines},
                            CountingIterator{text.data() + text.size(), &lines}, &builder);
  return builder.Take();
}

}  // namespace hone
