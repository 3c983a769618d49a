#ifndef HONE_CORE_BASE_SPELLING_H_
#define HONE_CORE_BASE_SPELLING_H_

#include <string>
#include <vector>

namespace hone {

// The end of a message about an unknown `word`: `; did you mean "TILE_X"?` for the nearest of
// `known` if one is near, else a list of them. Empty if nothing is known.
std::string Suggestion(const std::string& word, const std::vector<std::string>& known);

}  // namespace hone

#endif  // HONE_CORE_BASE_SPELLING_H_
