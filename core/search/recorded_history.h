// Results from a file, as history for a search.

#ifndef HONE_CORE_SEARCH_RECORDED_HISTORY_H_
#define HONE_CORE_SEARCH_RECORDED_HISTORY_H_

#include <vector>

#include "core/search/searcher.h"
#include "core/space/space.h"

namespace hone {

// The trials of `study` that say something about `spaces`, with names and values spelt as there.
// Where either side has no strategy's name, a trial goes to the space that is most alike in its
// parameters.
PastStudy FitHistory(const PastStudy& study, const std::vector<Space>& spaces);

}  // namespace hone

#endif  // HONE_CORE_SEARCH_RECORDED_HISTORY_H_
