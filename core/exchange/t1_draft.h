// The state and helpers that the T1 translator's files share. Every function throws JsonError.

#ifndef HONE_CORE_EXCHANGE_T1_DRAFT_H_
#define HONE_CORE_EXCHANGE_T1_DRAFT_H_

#include <set>
#include <string>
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

// The manifest that is being assembled.
struct ManifestDraft {
  const std::string& file_name;
  const T1FileReader& read;
  bool kernel_tuner = false;  // Whether the dialect is Kernel Tuner's, and not KTT's.
  bool is_cuda = false;

  // The parameters' names, and for each one the list of its values.
  std::vector<std::string> names;
  expr::List lists;

  // Each of these pieces is a whole line of the manifest.
  ManifestPieces buffers;
  ManifestPieces params;
  ManifestPieces launch;
  // Each of these pieces is one item of a list.
  ManifestPieces constraints;
  ManifestPieces arguments;
  std::vector<std::string> options;

  T1Translation result;
  std::set<std::string> noted;

  std::string Where(const Json& at) const { return absl::StrCat(file_name, ":", at.line); }

  // Adds a notice about the line of `at`, unless the same text has been added before.
  template <typename... Parts>
  void Note(const Json& at, const Parts&... parts) {
    const auto [text, is_new] = noted.insert(absl::StrCat(parts...));
    if (is_new) result.notices.push_back(absl::StrCat(Where(at), ": ", *text));
  }
  // Adds a notice for each unknown key. T1 allows any key, so a misspelt one is not an error.
  void NoteUnknownKeys(const Json& object, const std::vector<std::string>& known);
};

// Parses a number, or a string that holds an expression of `names`.
expr::Expression ParseExpression(const Json& json, const std::vector<std::string>& names);
expr::Value Evaluate(const Json& json, const std::vector<std::string>& names,
                     const expr::List& values);

// Returns the items of `object`'s array `key`, or none if it is absent.
const std::vector<Json>& ItemsOf(const Json& object, const char* key);

// Each of these fills in its part of the draft. ReadSpace() must come first.
void ReadSpace(const Json& space, ManifestDraft& draft);
void ReadArguments(const Json& kernel, const std::string& source, ManifestDraft& draft);
void ReadLaunch(const Json& kernel, const std::string& source, ManifestDraft& draft);

}  // namespace hone::t1

#endif  // HONE_CORE_EXCHANGE_T1_DRAFT_H_
