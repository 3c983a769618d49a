// Translates ConfigurationSpace: the parameters and the conditions.

#include <algorithm>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/base/workload_limits.h"
#include "core/exchange/t1_draft.h"
#include "core/exchange/toml.h"
#include "core/expr/lexer.h"

namespace hone::t1 {
namespace {

bool IsOfType(const expr::Value& value, const std::string& type) {
  if (type == "string") return value.is_string();
  if (type == "float") return value.is_number() && std::isfinite(value.as_double());
  if (!value.is_int()) return false;
  return type == "int" || (value.as_int() >= 0 && (type == "uint" || value.as_int() <= 1));
}

// Writes a short, plain list as a TOML array. A list that is computed stays an expression.
std::string ValuesText(const std::string& written, const expr::List& values, bool as_floats) {
  constexpr size_t kLongestArray = 64;
  const bool computes = absl::StrContains(written, '(') || values.size() > kLongestArray;
  if (computes && !(as_floats && std::ranges::any_of(values, &expr::Value::is_int))) {
    return TomlString(written);
  }
  const auto append = [&](std::string* out, const expr::Value& value) {
    if (value.is_string()) {
      *out += TomlString(value.as_string());
    } else {
      *out += (as_floats ? expr::Value(value.as_double()) : value).Text();
    }
  };
  return absl::StrCat("[", absl::StrJoin(values, ", ", append), "]");
}

void ReadParameter(const Json& parameter, ManifestDraft& draft) {
  draft.NoteUnknownKeys(parameter, {"Name", "Type", "Values", "Default"});
  const Json& name = parameter.Require("Name");
  if (!expr::IsName(name.String()) || name.String() == "constraints") {
    name.Refuse("\"", name.String(), "\" cannot be a parameter's name: use letters, digits and ",
                "\"_\", with no digit first, and no keyword such as \"in\" or \"constraints\"");
  }
  if (std::ranges::count(draft.names, name.String()) > 0) {
    name.Refuse("two parameters are named \"", name.String(), "\"");
  }
  const std::string& type =
      parameter.Require("Type").OneOf({"int", "uint", "float", "bool", "string"});
  const Json& written = parameter.Require("Values");
  const std::string& text = written.String();
  const expr::Value list = Evaluate(written, {}, {});
  if (!list.is_list() || list.as_list().empty()) {
    written.Refuse("the Values of ", name.String(), " must give a list of one or more, such as ",
                   "\"[1, 2]\"");
  }
  int64_t count = std::ssize(list.as_list());
  for (const expr::Value& earlier : draft.lists) count += std::ssize(earlier.as_list());
  if (count > kMaxParameterValues) {
    written.Refuse("the parameters have more than ", kMaxParameterValues, " values in all");
  }
  for (const expr::Value& value : list.as_list()) {
    if (IsOfType(value, type)) continue;
    written.Refuse(name.String(), " has the Type ", type, ", but one of its Values is ",
                   value.is_number() ? value.Text() : value.KindName());
  }
  // Kernel Tuner defines a value as it is written, while KTT converts it to the parameter's Type.
  const bool as_floats = type == "float" && !draft.kernel_tuner;
  draft.params.push_back(
      {written.line, name.String() + " = " + ValuesText(text, list.as_list(), as_floats)});
  draft.names.push_back(name.String());
  draft.lists.push_back(list);
}

}  // namespace

void ReadSpace(const Json& space, ManifestDraft& draft) {
  draft.NoteUnknownKeys(space, {"TuningParameters", "Conditions"});
  for (const Json& parameter : space.Require("TuningParameters").Items(kMaxParameters)) {
    ReadParameter(parameter, draft);
  }
  // Real files get "Parameters" wrong, so the expression alone says what a condition depends on.
  for (const Json& condition : ItemsOf(space, "Conditions")) {
    draft.NoteUnknownKeys(condition, {"Expression", "Parameters"});
    const Json& test = condition.Require("Expression");
    draft.constraints.push_back({test.line, ParseExpression(test, draft.names).text()});
  }
}

}  // namespace hone::t1
