// What the parts of the T1 translator share. They all throw JsonError.

#ifndef HONE_CORE_EXCHANGE_T1_DRAFT_H_
#define HONE_CORE_EXCHANGE_T1_DRAFT_H_

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/exchange/json.h"
#include "core/exchange/t1.h"
#include "core/expr/expression.h"

namespace hone::t1 {

// A piece of the manifest, with the line of the T1 file that it comes from.
struct ManifestPiece {
  int t1_line = 0;
  std::string text;
};
using ManifestPieces = std::vector<ManifestPiece>;

// A manifest in the making.
struct ManifestDraft {
  const std::string& file_name;
  const T1FileReader& read;
  bool kernel_tuner = false;  // The dialect; otherwise KTT's.

  // The parameters' names, and for each one the list of its values.
  std::vector<std::string> names;
  expr::List lists;

  // Whole lines.
  ManifestPieces buffers;
  ManifestPieces params;
  ManifestPieces launch;
  // Items.
  ManifestPieces constraints;
  ManifestPieces arguments;
  std::vector<std::string> options;

  T1Translation result;
  std::set<std::string> noted;

  std::string Where(const Json& at) const { return absl::StrCat(file_name, ":", at.line); }

  // Each text is said once, at the first place that it applies to.
  template <typename... Parts>
  void Note(const Json& at, const Parts&... parts) {
    const auto [text, is_new] = noted.insert(absl::StrCat(parts...));
    if (is_new) result.notices.push_back(absl::StrCat(Where(at), ": ", *text));
  }
  // T1 allows any key, so a misspelt one can only be pointed out.
  void NoteUnknownKeys(const Json& object, const std::vector<std::string>& known);
};

// A number, or a string that holds an expression of `names`.
expr::Expression ParseExpression(const Json& json, const std::vector<std::string>& names);
expr::Value Evaluate(const Json& json, const std::vector<std::string>& names,
                     const expr::List& values);

// The items of `object`'s array `key`; none if it is absent.
const std::vector<Json>& ItemsOf(const Json& object, const char* key);

// Each fills in its part of the draft. The others need the first one's.
void ReadSpace(const Json& space, ManifestDraft& draft);
void ReadArguments(const Json& kernel, ManifestDraft& draft);
void ReadLaunch(const Json& kernel, const std::string& source, ManifestDraft& draft);
// Those that a manifest does not hold, such as the budget, become notices.
void NoteSettings(const Json& root, const Json& kernel, ManifestDraft& draft);

}  // namespace hone::t1

#endif  // HONE_CORE_EXCHANGE_T1_DRAFT_H_
