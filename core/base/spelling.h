#ifndef HONE_CORE_BASE_SPELLING_H_
#define HONE_CORE_BASE_SPELLING_H_

#include <string>
#include <vector>

namespace hone {

// Returns the end of a message about an unknown `word`: `; did you mean "TILE_X"?` if one of
// `known` is spelt much like it, or else a list of `known`. Returns "" if `known` is empty.
std::string Suggestion(const std::string& word, const std::vector<std::string>& known);

}  // namespace hone

#endif  // HONE_CORE_BASE_SPELLING_H_
