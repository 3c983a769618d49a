#include "core/space/part.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

#include "absl/random/distributions.h"
#include "absl/strings/str_join.h"
#include "core/base/status.h"

namespace hone {
namespace {

// Budgets in steps, each of which takes about 5 ns.
constexpr int64_t kProbeSteps = 12'000'000;    // To estimate a part's size.
constexpr int64_t kSampleSteps = 4'000'000;    // To draw one choice.
constexpr int64_t kDefaultSteps = 30'000'000;  // To find the first choice of a sampled part.
constexpr int64_t kLeastSteps = 1'000'000;     // To list a part, whatever the others have spent.
constexpr int64_t kErrorSteps = 400'000'000;   // To look for an error among the listed choices.
constexpr int kEnoughProbes = 256;
constexpr size_t kMostCells = size_t{1} << 24;  // 64 MiB of rows.
constexpr size_t kMostRows = size_t{1} << 21;

std::vector<int> ParametersOf(const Constraint& constraint, const SpaceDefinition& definition) {
  std::vector<int> parameters;
  for (const int slot : constraint.test.Slots()) {
    const int parameter = slot - static_cast<int>(definition.fixed.size());
    if (parameter >= 0) parameters.push_back(parameter);
  }
  return parameters;
}

Level MakeLevel(const SpaceDefinition& definition, int parameter, std::vector<uint32_t> positions) {
  const expr::List& values = definition.parameters[parameter].values;
  Level level{.parameter = parameter, .positions = std::move(positions)};
  if (std::ranges::all_of(values, &expr::Value::is_int)) {
    level.integers.reserve(level.positions.size());
    for (const uint32_t at : level.positions) level.integers.push_back(values[at].as_int());
  }
  return level;
}

absl::Status TooSparseError(const SpaceDefinition& definition, const std::vector<int>& members) {
  const auto name = [&](std::string* out, int k) { *out += definition.parameters[k].name; };
  return Invalid("the space of ", absl::StrJoin(members, ", ", name),
                 " is too large to list and too sparse to sample; shorten the value lists, or "
                 "split a constraint into ones that each use fewer parameters");
}

}  // namespace

absl::StatusOr<SpacePart> SpacePart::Build(std::shared_ptr<const SpaceDefinition> definition,
                                           std::vector<int> members,
                                           std::vector<Constraint> constraints, Listing listing,
                                           int64_t& step_budget) {
  SpacePart part;
  part.definition_ = std::move(definition);
  part.members_ = std::move(members);
  part.constraints_ = std::move(constraints);
  HONE_RETURN_IF_ERROR(part.FindChoices(listing, step_budget));
  return part;
}

SpacePart SpacePart::OfRows(std::shared_ptr<const SpaceDefinition> definition, size_t count,
                            std::vector<uint32_t> rows) {
  SpacePart part;
  part.definition_ = std::move(definition);
  part.members_.resize(part.definition_->parameters.size());
  std::iota(part.members_.begin(), part.members_.end(), 0);
  part.row_count_ = count;
  part.rows_ = std::move(rows);
  part.SortRows();
  return part;
}

absl::Status SpacePart::FindChoices(Listing listing, int64_t& step_budget) {
  // Constraints on a single parameter are applied first, to shorten its list of values.
  Levels filtered_levels;
  bool saw_error = false;
  for (const int member : members_) {
    std::vector<uint32_t> positions(definition_->parameters[member].values.size());
    std::iota(positions.begin(), positions.end(), 0);
    Levels alone;
    alone.push_back(MakeLevel(*definition_, member, std::move(positions)));
    for (const Constraint& constraint : constraints_) {
      if (ParametersOf(constraint, *definition_) == std::vector{member}) {
        alone[0].constraints.push_back(constraint);
      }
    }
    Walker walker(*definition_, alone, std::max(step_budget, kLeastSteps));
    filtered_levels.push_back(MakeLevel(*definition_, member, walker.PassingPositions(0)));
    step_budget -= walker.steps();
    saw_error |= walker.saw_error();
    if (walker.out_of_budget()) return TooSparseError(*definition_, members_);
    if (filtered_levels.back().positions.empty()) {
      NoteWhyEmpty(walker.NeverPassed());
      return absl::OkStatus();
    }
  }

  levels_ = Arrange(filtered_levels, /*in_written_order=*/false);
  step_budget -= std::ssize(members_) * std::ssize(members_) * std::ssize(constraints_);
  if (listing == Listing::kFirstOnly) {
    saw_error |= AppendFirst(filtered_levels, step_budget);
    if (row_count_ > 0) {
      listed_ = false;
      estimate_ = 1;
      return saw_error ? FindError(step_budget) : absl::OkStatus();
    }
  }
  Walker prober(*definition_, levels_, kProbeSteps);
  Probe(prober);
  Walker lister(*definition_, levels_, std::max(step_budget, kLeastSteps));
  listed_ = estimate_ <= kMostRows && List(lister);
  step_budget -= prober.steps() + lister.steps();
  if (listed_) {
    if (row_count_ == 0) NoteWhyEmpty(lister.NeverPassed());
    levels_.clear();
  } else if (row_count_ == 0) {
    return TooSparseError(*definition_, members_);
  } else {
    saw_error |= AppendFirst(filtered_levels, step_budget);
  }
  SortRows();
  saw_error |= prober.saw_error() || lister.saw_error();
  return saw_error ? FindError(step_budget) : absl::OkStatus();
}

bool SpacePart::AppendFirst(const Levels& filtered_levels, int64_t& step_budget) {
  const Levels written = Arrange(filtered_levels, /*in_written_order=*/true);
  Walker finder(*definition_, written, kDefaultSteps);
  finder.Walk([&](const SpaceChoice& first) {
    Append(first);
    return false;
  });
  step_budget -= finder.steps();
  return finder.saw_error();
}

// Orders the levels and attaches the constraints. Unless `in_written_order`, the next parameter is
// the one that completes the most constraints, with ties going to the one with the fewest values.
Levels SpacePart::Arrange(const Levels& filtered_levels, bool in_written_order) const {
  std::vector<std::vector<int>> uses;
  uses.reserve(constraints_.size());
  for (const Constraint& each : constraints_) uses.push_back(ParametersOf(each, *definition_));
  std::set<int> bound;
  const auto completed_by = [&](int parameter) {
    std::vector<size_t> completed;
    for (size_t k = 0; k < uses.size(); ++k) {
      const auto unbound = [&](int other) { return !bound.contains(other); };
      if (uses[k].size() > 1 && std::ranges::binary_search(uses[k], parameter) &&
          std::ranges::count_if(uses[k], unbound) == 1) {
        completed.push_back(k);
      }
    }
    return completed;
  };
  const auto rank = [&](const Level* level) {
    return std::pair(-std::ssize(completed_by(level->parameter)), level->positions.size());
  };

  std::vector<const Level*> waiting;
  for (const Level& level : filtered_levels) waiting.push_back(&level);
  Levels levels;
  while (!waiting.empty()) {
    const auto next =
        in_written_order ? waiting.begin() : std::ranges::min_element(waiting, {}, rank);
    Level& level = levels.emplace_back(**next);
    waiting.erase(next);
    for (const size_t k : completed_by(level.parameter))
      level.constraints.push_back(constraints_[k]);
    bound.insert(level.parameter);
  }
  return levels;
}

// Estimates the size from random descents (Knuth's method), and keeps the choices that they reach.
void SpacePart::Probe(Walker& walker) {
  Rng rng(1);
  double product = 1;
  for (const Level& level : levels_) product *= static_cast<double>(level.positions.size());
  if (product <= kMostRows) return;
  double total = 0;
  int probes = 0;
  while (row_count_ < kEnoughProbes && !walker.out_of_budget()) {
    const double weight = walker.Descend(rng);
    if (weight > 0) Append(walker.choice());
    total += weight;
    ++probes;
  }
  estimate_ = total / probes;
}

// Replaces the rows with all valid choices. Returns false, changing no row, if that is too costly.
bool SpacePart::List(Walker& walker) {
  std::vector<uint32_t> probed = std::exchange(rows_, {});
  const size_t probed_count = std::exchange(row_count_, 0);
  const bool complete = walker.Walk([&](const SpaceChoice& choice) {
    Append(choice);
    return row_count_ <= kMostRows && rows_.size() <= kMostCells;
  });
  if (complete) return true;
  estimate_ = std::max(estimate_, static_cast<double>(row_count_));
  rows_ = std::move(probed);
  row_count_ = probed_count;
  return false;
}

void SpacePart::Append(const SpaceChoice& choice) {
  for (const int member : members_) rows_.push_back(choice[member]);
  ++row_count_;
}

void SpacePart::SortRows() {
  std::vector<uint32_t> order(row_count_);
  std::iota(order.begin(), order.end(), 0);
  const auto before = [&](uint32_t a, uint32_t b) { return Row(a) < Row(b); };
  if (std::ranges::is_sorted(order, before)) return;
  std::ranges::sort(order, before);
  std::vector<uint32_t> sorted;
  sorted.reserve(rows_.size());
  for (const uint32_t row : order) sorted.insert(sorted.end(), Row(row).begin(), Row(row).end());
  rows_ = std::move(sorted);
}

absl::Span<const uint32_t> SpacePart::Row(size_t row) const {
  return absl::MakeSpan(rows_).subspan(row * members_.size(), members_.size());
}

// Returns false if any constraint rules the choice out, or else an error if any cannot be
// evaluated.
absl::StatusOr<bool> SpacePart::Test(const SpaceChoice& choice, int64_t& steps) const {
  const int64_t last_step = steps + kErrorSteps;
  const expr::List slots = WithChosenValues(definition_->fixed, definition_->parameters, choice);
  absl::StatusOr<bool> result = true;
  for (const Constraint& constraint : constraints_) {
    const absl::StatusOr<expr::Value> value = constraint.test.Evaluate(slots, {}, &steps);
    if (steps > last_step) return TooSparseError(*definition_, members_);
    if (value.ok() && !value->Truth()) return false;
    if (value.ok() || !result.ok()) continue;
    const auto binding = [&](std::string* out, int k) {
      const Parameter& parameter = definition_->parameters[k];
      absl::StrAppend(out, parameter.name, "=", parameter.values[choice[k]].Text());
    };
    result = Invalid(constraint.where, ": ", value.status().message(), " in constraint \"",
                     constraint.test.text(), "\" with ",
                     absl::StrJoin(ParametersOf(constraint, *definition_), ", ", binding));
  }
  return result;
}

absl::Status SpacePart::FindError(int64_t& step_budget) const {
  int64_t steps = 0;
  SpaceChoice choice(definition_->parameters.size());
  for (size_t row = 0; row < row_count_; ++row) {
    Set(row, choice);
    HONE_RETURN_IF_ERROR(Test(choice, steps).status());
    if (steps > kErrorSteps) return TooSparseError(*definition_, members_);
  }
  step_budget -= steps;
  return absl::OkStatus();
}

void SpacePart::NoteWhyEmpty(const Constraint* constraint) {
  why_empty_ = absl::StrCat(constraint->where, ": constraint \"", constraint->test.text(),
                            "\" rules out every remaining candidate");
}

void SpacePart::Set(uint64_t row, SpaceChoice& choice) const {
  const absl::Span<const uint32_t> positions = Row(row);
  for (size_t k = 0; k < members_.size(); ++k) choice[members_[k]] = positions[k];
}

void SpacePart::Sample(Rng& rng, SpaceChoice& choice) const {
  if (!listed_) {
    Walker walker(*definition_, levels_, kSampleSteps);
    while (!walker.out_of_budget()) {
      if (walker.Descend(rng) == 0 || (walker.saw_error() && !Contains(walker.choice()))) continue;
      for (const int member : members_) choice[member] = walker.choice()[member];
      return;
    }
  }
  Set(absl::Uniform<uint64_t>(rng, 0, row_count_), choice);
}

bool SpacePart::Contains(const SpaceChoice& choice) const {
  if (int64_t steps = 0; !listed_) return Test(choice, steps).value_or(false);
  const auto compare = [&](size_t row) {
    const absl::Span<const uint32_t> positions = Row(row);
    for (size_t k = 0; k < members_.size(); ++k) {
      if (positions[k] != choice[members_[k]]) return positions[k] <=> choice[members_[k]];
    }
    return std::strong_ordering::equal;
  };
  const auto rows = std::views::iota(size_t{0}, row_count_);
  const auto found =
      std::ranges::partition_point(rows, [&](size_t row) { return compare(row) < 0; });
  return found != rows.end() && compare(*found) == 0;
}

}  // namespace hone
