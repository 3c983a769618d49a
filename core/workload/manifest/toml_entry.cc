#include "core/workload/manifest/toml_entry.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "core/base/spelling.h"
#include "core/expr/lexer.h"

namespace hone {
namespace {

constexpr size_t kMaxNameBytes = 100;

}  // namespace

std::string TomlEntry::where() const {
  const int line = std::max<int>(1, node_->source().begin.line);
  const std::vector<int>& t1_lines = origin_->t1_lines;
  return absl::StrCat(origin_->path, ":", line <= std::ssize(t1_lines) ? t1_lines[line - 1] : line);
}

std::string TomlEntry::String() const {
  if (!is_string()) Refuse(key_, " must be a string in quotes");
  const std::string& text = node_->as_string()->get();
  if (text.find('\0') != std::string::npos) Refuse(key_, " holds a NUL character");
  return text;
}

bool TomlEntry::Bool() const {
  if (!node_->is_boolean()) Refuse(key_, " must be true or false");
  return node_->as_boolean()->get();
}

expr::Value TomlEntry::Literal() const {
  if (node_->is_integer()) return expr::Value(node_->as_integer()->get());
  if (node_->is_boolean()) return expr::Value(node_->as_boolean()->get());
  if (node_->is_floating_point()) {
    const double number = node_->as_floating_point()->get();
    if (!std::isfinite(number)) Refuse(key_, " must be finite");
    return expr::Value(number);
  }
  if (!is_string()) Refuse(key_, " must be a number or a string");
  return expr::Value(String());
}

Formula TomlEntry::ParseText(const std::string& text, const std::vector<std::string>& names,
                             expr::Expression::Randomness randomness) const {
  absl::StatusOr<expr::Expression> expression =
      expr::Expression::Parse(text, names, randomness, origin_->tables);
  if (!expression.ok()) Refuse("in ", key_, ": ", expression.status().message());
  return Formula{*std::move(expression), where()};
}

std::vector<Formula> TomlEntry::ParseEach(const std::vector<std::string>& names) const {
  std::vector<Formula> formulas;
  for (const TomlEntry& item : Items()) {
    formulas.push_back(item.Parse(names));
  }
  return formulas;
}

std::optional<Formula> TomlEntry::ParseIfPresent(const std::string& key,
                                                 const std::vector<std::string>& names) const {
  const std::optional<TomlEntry> entry = Find(key);
  return entry ? std::optional(entry->Parse(names)) : std::nullopt;
}

std::vector<TomlEntry> TomlEntry::Items(size_t most) const {
  const toml::array* array = node_->as_array();
  if (node_->is_table()) Refuse(key_, " must be an array; its header takes [[two brackets]]");
  if (array == nullptr) Refuse(key_, " must be an array, in [brackets]");
  if (array->size() > most) Refuse(key_, " may have at most ", most, " items");
  std::vector<TomlEntry> items;
  for (const toml::node& item : *array) items.emplace_back(item, key_, *origin_);
  return items;
}

std::vector<TomlEntry> TomlEntry::Members(size_t most) const {
  const toml::table* table = node_->as_table();
  if (table == nullptr) Refuse(key_, " must be a table, with a header in [one bracket]");
  if (table->size() > most) Refuse(key_, " may have at most ", most, " keys");
  std::vector<TomlEntry> members;
  for (const auto& [key, node] : *table)
    members.emplace_back(node, std::string(key.str()), *origin_);
  std::ranges::stable_sort(members, [](const TomlEntry& a, const TomlEntry& b) {
    return a.node_->source().begin < b.node_->source().begin;
  });
  return members;
}

void TomlEntry::ExpectKeys(const std::vector<std::string>& known) const {
  for (const TomlEntry& member : Members()) {
    if (std::ranges::find(known, member.key_) != known.end()) continue;
    member.Refuse("unknown key \"", member.key_, "\" in ", key_, Suggestion(member.key_, known));
  }
}

std::optional<TomlEntry> TomlEntry::Find(const std::string& key) const {
  const toml::node* node = node_->as_table()->get(key);
  if (node == nullptr) return std::nullopt;
  return TomlEntry(*node, key, *origin_);
}

TomlEntry TomlEntry::Require(const std::string& key) const {
  std::optional<TomlEntry> entry = Find(key);
  if (!entry) Refuse(key_, " lacks the key \"", key, "\"");
  return *std::move(entry);
}

void CheckIdentifier(const TomlEntry& entry) {
  if (entry.key().size() > kMaxNameBytes) {
    entry.Refuse("a name has at most ", kMaxNameBytes, " bytes");
  }
  if (expr::IsName(entry.key())) return;
  entry.Refuse("\"", entry.key(), "\" cannot be a name: use letters, digits and ",
               "\"_\", with no digit first, and no keyword such as \"in\"");
}

void CheckName(const TomlEntry& entry, const std::string& name) {
  const auto refused = [](char c) { return absl::ascii_iscntrl(c) || c == '/'; };
  if (name.empty() || name.size() > kMaxNameBytes || std::ranges::any_of(name, refused)) {
    entry.Refuse("a name has 1 to ", kMaxNameBytes,
                 " bytes, with no \"/\" and no control characters");
  }
}

}  // namespace hone
