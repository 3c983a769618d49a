#include "core/search/searcher.h"

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/status.h"
#include "core/search/blind_searcher.h"
#include "core/search/model_searcher.h"

namespace hone {

absl::StatusOr<std::unique_ptr<Searcher>> MakeSearcher(std::vector<Space> spaces,
                                                       SearchOptions options) {
  if (options.method == SearchMethod::kModel) {
    return std::make_unique<ModelSearcher>(spaces, options.seed, std::move(options.history));
  }
  if (options.method == SearchMethod::kRandom) {
    return std::make_unique<BlindSearcher>(spaces, options.seed);
  }
  for (const Space& space : spaces) {
    if (!space.empty() && !space.listed()) {
      return Invalid("strategy \"", space.name(),
                     "\" has too many candidates to list for an exhaustive search; use the model "
                     "or random search, or give its parameters fewer values");
    }
  }
  return std::make_unique<BlindSearcher>(spaces, std::nullopt);
}

}  // namespace hone
