#include "core/exchange/t1_draft.h"

#include <algorithm>

#include "core/base/spelling.h"
#include "core/base/workload_limits.h"

namespace hone::t1 {

void ManifestDraft::NoteUnknownKeys(const Json& object, const std::vector<std::string>& known) {
  constexpr size_t kMostNotices = 64;
  constexpr size_t kLongestKey = 64;
  for (const Json& member : object.Members()) {
    if (member.kind == Json::Kind::kNull || std::ranges::count(known, member.key) > 0) continue;
    if (result.notices.size() >= kMostNotices) return Note(member, "more keys are ignored");
    const std::string key = member.key.substr(0, kLongestKey);
    const std::string hint = Suggestion(key, known);
    Note(member, "the key \"", key, "\" in ", object.key, " is ignored",
         hint.ends_with('?') ? hint : "");
  }
}

expr::Expression ParseExpression(const Json& json, const std::vector<std::string>& names) {
  absl::StatusOr<expr::Expression> expression = expr::Expression::Parse(json.Text(), names);
  if (!expression.ok()) json.Refuse("in ", json.key, ": ", expression.status().message());
  return *std::move(expression);
}

expr::Value Evaluate(const Json& json, const std::vector<std::string>& names,
                     const expr::List& values) {
  absl::StatusOr<expr::Value> value = ParseExpression(json, names).Evaluate(values);
  if (!value.ok())
    json.Refuse(json.key, " \"", json.Text(), "\" fails: ", value.status().message());
  return *std::move(value);
}

const std::vector<Json>& ItemsOf(const Json& object, const char* key) {
  static const std::vector<Json> kNone;
  const Json* array = object.Find(key);
  return array != nullptr ? array->Items(kMaxItems) : kNone;
}

}  // namespace hone::t1
