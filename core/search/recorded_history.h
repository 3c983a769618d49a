// Adapts results from a file to serve as history for a search.

#ifndef HONE_CORE_SEARCH_RECORDED_HISTORY_H_
#define HONE_CORE_SEARCH_RECORDED_HISTORY_H_

#include <vector>

#include "core/search/searcher.h"
#include "core/space/space.h"

namespace hone {

// Returns the trials of `study` that are relevant to `spaces`, with names and values spelt as in
// them. If a trial or a space has no strategy name, the trial goes to the space with the most
// similar parameters.
PastStudy AdaptHistory(const PastStudy& study, const std::vector<Space>& spaces);

}  // namespace hone

#endif  // HONE_CORE_SEARCH_RECORDED_HISTORY_H_
