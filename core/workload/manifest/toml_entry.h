#ifndef HONE_CORE_WORKLOAD_MANIFEST_TOML_ENTRY_H_
#define HONE_CORE_WORKLOAD_MANIFEST_TOML_ENTRY_H_

#include <toml++/toml.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/workload_limits.h"
#include "core/workload/scope.h"

namespace hone {

// A value in a parsed TOML table, which must outlive the entry. Every error starts with
// "file:line".
class TomlEntry {
 public:
  TomlEntry(const toml::node& node, std::string key, std::string file)
      : node_(&node), key_(std::move(key)), file_(std::move(file)) {}

  const std::string& key() const { return key_; }
  std::string where() const;
  absl::Status Error(const std::string& problem) const;

  bool is_string() const { return node_->is_string(); }
  absl::StatusOr<std::string> String() const;
  absl::StatusOr<bool> Bool() const;
  // Reads a number, a boolean or a string.
  absl::StatusOr<expr::Value> Literal() const;
  // Parses a number, or a string that holds an expression of `names`.
  absl::StatusOr<Formula> Parse(
      const std::vector<std::string>& names,
      expr::Expression::Randomness randomness = expr::Expression::Randomness::kRefused) const;
  // Parses `text`, which is a piece of this entry, in the same way.
  absl::StatusOr<Formula> ParseText(
      const std::string& text, const std::vector<std::string>& names,
      expr::Expression::Randomness randomness = expr::Expression::Randomness::kRefused) const;
  absl::StatusOr<std::vector<Formula>> ParseEach(const std::vector<std::string>& names) const;

  // Returns an array's items. Fails if there are more than `most`.
  absl::StatusOr<std::vector<TomlEntry>> Items(size_t most) const;
  // Returns a table's entries in the order written. Fails if there are more than `most`.
  absl::StatusOr<std::vector<TomlEntry>> Members(size_t most) const;

  // Fails unless this is a table with only `known` keys. Call it before Find() or Require().
  absl::Status ExpectKeys(const std::vector<std::string>& known) const;
  std::optional<TomlEntry> Find(const std::string& key) const;
  absl::StatusOr<TomlEntry> Require(const std::string& key) const;

 private:
  const toml::node* node_;
  std::string key_;
  std::string file_;
};

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_MANIFEST_TOML_ENTRY_H_
