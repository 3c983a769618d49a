#include "core/workload/manifest/toml_entry.h"

#include <algorithm>
#include <cmath>

#include "core/base/spelling.h"
#include "core/base/status.h"

namespace hone {

std::string TomlEntry::where() const {
  return absl::StrCat(file_, ":", std::max<uint32_t>(1, node_->source().begin.line));
}

absl::Status TomlEntry::Error(const std::string& problem) const {
  return Invalid(where(), ": ", problem);
}

absl::StatusOr<std::string> TomlEntry::String() const {
  if (!is_string()) return Error(key_ + " must be a string in quotes");
  const std::string& text = node_->as_string()->get();
  if (text.find('\0') != std::string::npos) return Error(key_ + " holds a NUL character");
  return text;
}

absl::StatusOr<bool> TomlEntry::Bool() const {
  if (!node_->is_boolean()) return Error(key_ + " must be true or false");
  return node_->as_boolean()->get();
}

absl::StatusOr<expr::Value> TomlEntry::Literal() const {
  if (node_->is_integer()) return expr::Value(node_->as_integer()->get());
  if (node_->is_boolean()) return expr::Value(node_->as_boolean()->get());
  if (node_->is_floating_point()) {
    const double number = node_->as_floating_point()->get();
    if (!std::isfinite(number)) return Error(key_ + " must be finite");
    return expr::Value(number);
  }
  if (!is_string()) return Error(key_ + " must be a number or a string");
  HONE_ASSIGN_OR_RETURN(std::string text, String());
  return expr::Value(std::move(text));
}

absl::StatusOr<Formula> TomlEntry::Parse(const std::vector<std::string>& names,
                                         expr::Expression::Randomness randomness) const {
  HONE_ASSIGN_OR_RETURN(const expr::Value literal, Literal());
  return ParseText(literal.Text(), names, randomness);
}

absl::StatusOr<Formula> TomlEntry::ParseText(const std::string& text,
                                             const std::vector<std::string>& names,
                                             expr::Expression::Randomness randomness) const {
  absl::StatusOr<expr::Expression> expression = expr::Expression::Parse(text, names, randomness);
  if (!expression.ok())
    return Error(absl::StrCat("in ", key_, ": ", expression.status().message()));
  return Formula{*std::move(expression), where()};
}

absl::StatusOr<std::vector<Formula>> TomlEntry::ParseEach(
    const std::vector<std::string>& names) const {
  HONE_ASSIGN_OR_RETURN(const std::vector<TomlEntry> items, Items(kMaxItems));
  std::vector<Formula> formulas;
  for (const TomlEntry& item : items) {
    HONE_ASSIGN_OR_RETURN(formulas.emplace_back(), item.Parse(names));
  }
  return formulas;
}

absl::StatusOr<std::vector<TomlEntry>> TomlEntry::Items(size_t most) const {
  const toml::array* array = node_->as_array();
  if (node_->is_table())
    return Error(key_ + " must be an array; its header takes [[two brackets]]");
  if (array == nullptr) return Error(key_ + " must be an array, in [brackets]");
  if (array->size() > most) return Error(absl::StrCat(key_, " may have at most ", most, " items"));
  std::vector<TomlEntry> items;
  for (const toml::node& item : *array) items.emplace_back(item, key_, file_);
  return items;
}

absl::StatusOr<std::vector<TomlEntry>> TomlEntry::Members(size_t most) const {
  const toml::table* table = node_->as_table();
  if (table == nullptr) return Error(key_ + " must be a table, with a header in [one bracket]");
  if (table->size() > most) return Error(absl::StrCat(key_, " may have at most ", most, " keys"));
  std::vector<TomlEntry> members;
  for (const auto& [key, node] : *table) members.emplace_back(node, std::string(key.str()), file_);
  std::ranges::stable_sort(members, [](const TomlEntry& a, const TomlEntry& b) {
    return a.node_->source().begin < b.node_->source().begin;
  });
  return members;
}

absl::Status TomlEntry::ExpectKeys(const std::vector<std::string>& known) const {
  HONE_ASSIGN_OR_RETURN(const std::vector<TomlEntry> members, Members(kMaxItems));
  for (const TomlEntry& member : members) {
    if (std::ranges::find(known, member.key_) != known.end()) continue;
    return member.Error(absl::StrCat("unknown key \"", member.key_, "\" in ", key_,
                                     Suggestion(member.key_, known)));
  }
  return absl::OkStatus();
}

std::optional<TomlEntry> TomlEntry::Find(const std::string& key) const {
  const toml::node* node = node_->as_table()->get(key);
  if (node == nullptr) return std::nullopt;
  return TomlEntry(*node, key, file_);
}

absl::StatusOr<TomlEntry> TomlEntry::Require(const std::string& key) const {
  std::optional<TomlEntry> entry = Find(key);
  if (!entry) return Error(absl::StrCat(key_, " lacks the key \"", key, "\""));
  return *std::move(entry);
}

}  // namespace hone
