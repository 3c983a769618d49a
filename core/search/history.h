#ifndef HONE_CORE_SEARCH_HISTORY_H_
#define HONE_CORE_SEARCH_HISTORY_H_

#include <memory>
#include <vector>

#include "core/search/encoder.h"
#include "core/search/gaussian_process.h"
#include "core/search/hyperparameters.h"
#include "core/search/searcher.h"
#include "core/space/space.h"

namespace hone {

// Predicts one strategy's scores from related studies. Each study's forecast for a choice becomes
// one more feature, so that the search learns which studies are reliable. Immutable.
class History {
 public:
  // Fits a model to each of the first few `studies` that tried the strategy.
  History(const Space& space, const Encoder& encoder, const std::vector<PastStudy>& studies,
          Rng& rng);

  // Returns the forecasts' features, whose slopes fade as the search gathers its own `results`.
  std::vector<Feature> Features(int results) const;
  // Appends the forecasts to each of `points`, which come from the encoder.
  void Extend(std::vector<Point>& points) const;

  bool empty() const { return forecasts_.empty(); }
  // The choices of the studies' fastest trials that are valid in this space.
  const std::vector<SpaceChoice>& fastest_choices() const { return fastest_choices_; }

 private:
  struct Forecast {
    std::unique_ptr<GaussianProcess> model;
    double low = 0;  // `low` and `high` are the scores that map to 0 and 1.
    double high = 0;
    double confidence = 0;  // This grows from 0 to 1 with the number of trials.
  };

  void AddStudy(const Space& space, const Encoder& encoder, const PastStudy& study, Rng& rng);

  std::vector<Forecast> forecasts_;
  std::vector<SpaceChoice> fastest_choices_;
};

// Returns the strategy's best speed divided by its study's best, averaged over the studies that
// tried the strategy, or 1 if none did.
double PastRelativeSpeed(const Space& strategy, const std::vector<PastStudy>& studies);

}  // namespace hone

#endif  // HONE_CORE_SEARCH_HISTORY_H_
