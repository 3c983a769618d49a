#include "core/search/recorded_history.h"

#include <map>
#include <string>
#include <utility>

#include "core/search/recorded_rows.h"

namespace hone {
namespace {

// Translates a file's spellings of names and values to those of one space.
class Spellings {
 public:
  explicit Spellings(const Space& space) {
    for (const Parameter& parameter : space.parameters()) {
      ParameterSpelling& known =
          parameters_[RecordedName(parameter.name)] = {.name = parameter.name};
      for (const expr::Value& value : parameter.values) {
        if (!value.is_int()) known.texts.emplace(RecordedValue(value.Text()), value.Text());
      }
    }
  }

  // Leaves out the parameters that the space lacks.
  Params Respell(const Params& params) const {
    Params respelt;
    for (const auto& [name, text] : params) {
      const auto known = parameters_.find(RecordedName(name));
      if (known == parameters_.end()) continue;
      const auto own = known->second.texts.find(text);
      respelt[known->second.name] = own != known->second.texts.end() ? own->second : text;
    }
    return respelt;
  }

 private:
  struct ParameterSpelling {
    std::string name;
    std::map<std::string, std::string> texts;
  };
  std::map<std::string, ParameterSpelling> parameters_;
};

// Returns how well `trial` matches `space`, given that they have `shared` parameters in common. 0
// means not at all.
double Similarity(const PastTrial& trial, const Space& space, size_t shared) {
  constexpr double kSameName = 2;
  const size_t either = trial.params.size() + space.parameters().size() - shared;
  if (trial.strategy == space.name() && (shared > 0 || !space.name().empty() || either == 0)) {
    return kSameName;
  }
  if (shared == either) return 1;  // The strategy may have been renamed.
  if (!trial.strategy.empty() && !space.name().empty()) return 0;
  return static_cast<double>(shared) / static_cast<double>(either);
}

}  // namespace

PastStudy AdaptHistory(const PastStudy& study, const std::vector<Space>& spaces) {
  const std::vector<Spellings> spellings(spaces.begin(), spaces.end());
  PastStudy fitted;
  for (const PastTrial& trial : study) {
    double most = 0;
    PastTrial best;
    for (size_t k = 0; k < spaces.size(); ++k) {
      Params params = spellings[k].Respell(trial.params);
      const double similarity = Similarity(trial, spaces[k], params.size());
      if (similarity <= most) continue;
      most = similarity;
      const bool both_named = !trial.strategy.empty() && !spaces[k].name().empty();
      best = {both_named ? trial.strategy : spaces[k].name(), std::move(params), trial.seconds};
    }
    if (most > 0) fitted.push_back(std::move(best));
  }
  return fitted;
}

}  // namespace hone
