#include "tests/core/search/synthetic.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <limits>

#include "core/expr/expression.h"

namespace hone {

Space MakeSpace(const std::vector<std::pair<std::string, std::string>>& parameters,
                const std::vector<std::string>& constraints, const std::string& name) {
  std::vector<Parameter> built;
  std::vector<std::string> names;
  for (const auto& [parameter, values] : parameters) {
    built.push_back(
        {parameter, expr::Expression::Parse(values, {}).value().Evaluate({}).value().as_list()});
    names.push_back(parameter);
  }
  std::vector<Constraint> tests;
  tests.reserve(constraints.size());
  for (const std::string& text : constraints) {
    tests.push_back({expr::Expression::Parse(text, names).value(), "test"});
  }
  return Space::Build(name, std::move(built), tests, {}).value();
}

Space Grid(int dimensions, const std::vector<std::string>& constraints, const std::string& name) {
  std::vector<std::pair<std::string, std::string>> parameters(dimensions);
  for (int i = 0; i < dimensions; ++i) parameters[i] = {"p" + std::to_string(i), "range(1, 11)"};
  return MakeSpace(parameters, constraints, name);
}

double Bowl(const SpaceChoice& choice, int centre) {
  double time = 1;
  for (const uint32_t position : choice) {
    time += std::pow(std::log((position + 1.0) / (centre + 1)), 2);
  }
  return time;
}

Search::Search(std::vector<Space> spaces, SearchOptions options)
    : searcher(MakeSearcher(std::move(spaces), std::move(options)).value()),
      best(std::numeric_limits<double>::infinity()) {}

Search& Search::Run(const TimingFunction& timing, int trials, int in_flight) {
  std::deque<Candidate> waiting;
  for (int left = trials; left > 0; --left) {
    while (std::ssize(waiting) < std::min(in_flight, left)) {
      const std::optional<Candidate> candidate = searcher->Propose();
      if (!candidate) break;
      waiting.push_back(*candidate);
    }
    if (waiting.empty()) break;
    tried.push_back(waiting.front());
    waiting.pop_front();
    const std::optional<double> seconds = timing(tried.back());
    searcher->Observe(tried.back(), seconds);
    best = std::min(best, seconds.value_or(best));
    if (!converged_after && searcher->Converged()) converged_after = tried.size();
  }
  return *this;
}

int Search::TrialsOf(int strategy) const {
  return static_cast<int>(std::ranges::count(tried, strategy, &Candidate::strategy));
}

}  // namespace hone
