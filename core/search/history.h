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

// What related studies say about one strategy. Each study's forecast of a choice becomes one more
// feature, so that the search learns which studies to believe. Immutable.
class History {
 public:
  // Fits a model to each of the first few `studies` that tried the strategy.
  History(const Space& space, const Encoder& encoder, const std::vector<PastStudy>& studies,
          Rng& rng);

  // The forecasts' features. Trust in them fades as the search gathers `results` of its own.
  std::vector<Feature> Features(int results) const;
  // Appends the forecasts to each of `points`, which come from the encoder.
  void Extend(std::vector<Point>& points) const;

  bool empty() const { return forecasts_.empty(); }
  // The studies' fastest trials, as far as they are valid here.
  const std::vector<Choice>& fastest_choices() const { return fastest_choices_; }

 private:
  struct Forecast {
    std::unique_ptr<GaussianProcess> model;
    double low = 0;  // The scores that become 0 and 1.
    double high = 0;
    double confidence = 0;  // From 0 to 1, by the number of trials.
  };

  void AddStudy(const Space& space, const Encoder& encoder, const PastStudy& study, Rng& rng);

  std::vector<Forecast> forecasts_;
  std::vector<Choice> fastest_choices_;
};

// The mean, over the studies that tried `strategy`, of its best speed over the study's best. 1 if
// none did.
double PastRelativeSpeed(const Space& strategy, const std::vector<PastStudy>& studies);

}  // namespace hone

#endif  // HONE_CORE_SEARCH_HISTORY_H_
