#include "core/objective/objective.h"

#include "core/base/durations.h"
#include "core/stats/power.h"

namespace hone {
namespace {

double SecondsOf(const v1::Sample& sample) {
  return absl::ToDoubleSeconds(FromProto(sample.time()));
}

// Scores are in seconds.
class TimeObjective final : public ObjectiveRules {
 public:
  Measurement Measure() const override {
    return {Quantity::kDeviceTime, /*may_flush_caches=*/true};
  }
  double Score(const v1::Sample& sample) const override { return SecondsOf(sample); }
  bool CheckIsSample() const override { return true; }
  ObjectiveWords Describe() const override { return {"time", "", "time"}; }
};

// Scores are in seconds. A flush would be of no use, since the upload follows it.
class EndToEndObjective final : public ObjectiveRules {
 public:
  Measurement Measure() const override {
    return {.quantity = Quantity::kHostTime, .uses_bands = true};
  }
  double Score(const v1::Sample& sample) const override { return SecondsOf(sample); }
  bool NeedsHostCores() const override { return true; }  // They copy the data.
  ObjectiveWords Describe() const override { return {"end-to-end", ", end to end", "time"}; }
};

// Scores are in joules. There is no flush, since its energy would be counted too.
class EnergyObjective final : public ObjectiveRules {
 public:
  Measurement Measure() const override { return {Quantity::kEnergy}; }
  // The joules are the power multiplied by the time, so a faulty time spoils them.
  double Score(const v1::Sample& sample) const override {
    return SecondsOf(sample) > 0 ? sample.joules() : 0;
  }
  // A sample lasts until the power has settled, which takes at least two windows to show.
  SamplingTime SampleCost() const override {
    return {.least = 2 * stats::kLeastEnergyWindow,
            .most_extra = absl::Seconds(8),
            .most_extra_runs = 8};
  }
  ObjectiveWords Describe() const override { return {"energy", ", for energy", "energy"}; }
};

const std::map<v1::Objective, const ObjectiveRules*>& AllObjectives() {
  static const auto* const all = new std::map<v1::Objective, const ObjectiveRules*>{
      {v1::OBJECTIVE_TIME, new TimeObjective},
      {v1::OBJECTIVE_END_TO_END, new EndToEndObjective},
      {v1::OBJECTIVE_ENERGY, new EnergyObjective}};
  return *all;
}

}  // namespace

const ObjectiveRules& RulesOf(v1::Objective objective) {
  return *AllObjectives().at(AllObjectives().contains(objective) ? objective : kDefaultObjective);
}

std::map<std::string, v1::Objective> ObjectivesByName() {
  std::map<std::string, v1::Objective> by_name;
  for (const auto& [objective, rules] : AllObjectives())
    by_name[rules->Describe().name] = objective;
  return by_name;
}

}  // namespace hone
