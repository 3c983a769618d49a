#include "daemon/settings/config_file.h"

#include <toml++/toml.h>

#include <CLI/CLI.hpp>
#include <map>

#include "absl/strings/str_replace.h"
#include "core/base/spelling.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace hone {
namespace {

// Returns a TOML value as it would be written on the command line.
absl::StatusOr<std::string> FlagText(const toml::node& node) {
  if (node.is_string()) return **node.as_string();
  if (node.is_boolean()) return **node.as_boolean() ? "true" : "false";
  if (node.is_integer()) return absl::StrCat(**node.as_integer());
  if (node.is_floating_point()) return absl::StrCat(**node.as_floating_point());
  return Invalid("expected a string, a number, true or false");
}

absl::Status Apply(const toml::node& value, const std::filesystem::path& folder,
                   CLI::Option& option) {
  std::vector<const toml::node*> items = {&value};
  if (value.is_array() && option.get_items_expected_max() > 1) {
    items.clear();
    for (const toml::node& item : *value.as_array()) items.push_back(&item);
  }
  const bool is_path = option.get_type_name().starts_with(kPathType);
  const bool is_overridden = option.count() > 0;
  for (const toml::node* item : items) {
    HONE_ASSIGN_OR_RETURN(const std::string text, FlagText(*item));
    if (is_overridden || text.empty()) continue;
    option.add_result(is_path ? (folder / text).string() : text);
  }
  try {
    if (!is_overridden && option.count() > 0) option.run_callback();
  } catch (const CLI::Error& error) {
    return Invalid(error.what());
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ApplyConfigFile(const std::filesystem::path& path, CLI::App& app) {
  HONE_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  toml::table table;
  try {
    table = toml::parse(text);
  } catch (const toml::parse_error& error) {
    return Invalid(path.string(), ":", error.source().begin.line, ": ",
                   std::string(error.description()));
  }
  std::map<std::string, CLI::Option*> options;
  std::vector<std::string> keys;
  for (CLI::Option* option : app.get_options()) {
    if (!option->get_configurable()) continue;
    keys.push_back(absl::StrReplaceAll(option->get_single_name(), {{"-", "_"}}));
    options[keys.back()] = option;
  }
  for (const auto& [key, value] : table) {
    const std::string name(key.str());
    const std::string where = absl::StrCat(path.string(), ":", key.source().begin.line);
    if (!options.contains(name)) {
      return Invalid(where, ": unknown key \"", name, "\"", Suggestion(name, keys));
    }
    HONE_RETURN_IF_ERROR(At(where, Apply(value, path.parent_path(), *options[name])));
  }
  return absl::OkStatus();
}

}  // namespace hone
