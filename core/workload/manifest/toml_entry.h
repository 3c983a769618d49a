#ifndef HONE_CORE_WORKLOAD_MANIFEST_TOML_ENTRY_H_
#define HONE_CORE_WORKLOAD_MANIFEST_TOML_ENTRY_H_

#include <toml++/toml.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/base/workload_limits.h"
#include "core/workload/scope.h"

namespace hone {

// The file that the user wrote, to which errors point.
struct ManifestOrigin {
  std::string path;
  // For a manifest that was translated from T1, the line in that file of each of its own lines.
  std::vector<int> t1_lines;
  expr::Constants tables;  // The lists that its expressions may name.
};

// A value in a parsed TOML table. The table and the origin must outlive the entry. Every error
// starts with "file:line", and is thrown as an absl::Status, which ReadManifest() catches.
class TomlEntry {
 public:
  TomlEntry(const toml::node& node, std::string key, const ManifestOrigin& origin)
      : node_(&node), key_(std::move(key)), origin_(&origin) {}

  const std::string& key() const { return key_; }
  std::string where() const;
  template <typename... Pieces>
  [[noreturn]] void Refuse(const Pieces&... pieces) const {
    throw Invalid(where(), ": ", pieces...);
  }

  bool is_string() const { return node_->is_string(); }
  bool is_table() const { return node_->is_table(); }
  std::string String() const;
  bool Bool() const;
  // Reads a number, a boolean or a string.
  expr::Value Literal() const;
  // Parses a number, or a string that holds an expression of `names`.
  Formula Parse(const std::vector<std::string>& names) const {
    return ParseText(Literal().Text(), names);
  }
  // Parses `text`, which is this entry or a piece of it, in the same way.
  Formula ParseText(
      const std::string& text, const std::vector<std::string>& names,
      expr::Expression::Randomness randomness = expr::Expression::Randomness::kRefused) const;
  std::vector<Formula> ParseEach(const std::vector<std::string>& names) const;
  // Parses this table's entry `key`, if there is one.
  std::optional<Formula> ParseIfPresent(const std::string& key,
                                        const std::vector<std::string>& names) const;

  // Returns an array's items. Fails if there are more than `most`.
  std::vector<TomlEntry> Items(size_t most = kMaxItems) const;
  // Returns a table's entries in the order written. Fails if there are more than `most`.
  std::vector<TomlEntry> Members(size_t most = kMaxItems) const;

  // Fails unless this is a table with only `known` keys. Call it before Find() or Require().
  void ExpectKeys(const std::vector<std::string>& known) const;
  std::optional<TomlEntry> Find(const std::string& key) const;
  TomlEntry Require(const std::string& key) const;

 private:
  const toml::node* node_;
  std::string key_;
  const ManifestOrigin* origin_;
};

// Fails unless the entry's key can be a name in an expression and in C.
void CheckIdentifier(const TomlEntry& entry);
// Fails unless `name`, which the entry gives, can name a workload, a strategy or a dataset.
void CheckName(const TomlEntry& entry, const std::string& name);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_MANIFEST_TOML_ENTRY_H_
