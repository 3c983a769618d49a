#ifndef HONE_CORE_SPACE_SPACE_H_
#define HONE_CORE_SPACE_SPACE_H_

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/expr/expression.h"
#include "core/expr/value.h"

namespace hone {

using Rng = std::mt19937_64;

// For each of a strategy's parameters, the position of its value in Parameter::values.
using SpaceChoice = std::vector<uint32_t>;

// Maps each parameter's name to its macro text. Unlike a SpaceChoice, it has meaning without its
// space.
using Params = std::map<std::string, std::string>;

struct Parameter {
  std::string name;
  expr::List values;  // Distinct numbers or strings, in the order written; up to two million.
};

// Returns `slots` and then the value that `choice` gives each of `parameters`.
expr::List WithChosenValues(expr::List slots, absl::Span<const Parameter> parameters,
                            const SpaceChoice& choice);

// The limits on the work to build all of a study's spaces, and on the memory to hold them.
inline constexpr int64_t kMaxSpaceSteps = int64_t{1} << 30;
inline constexpr int64_t kMaxSpaceBytes = int64_t{1} << 29;

struct Constraint {
  expr::Expression test;
  std::string where;  // "file:line", for messages.
};

// How much of a space to find when it is built. kFirstOnly is far quicker, and is enough to look up
// stored trials, but size() then tells only whether the space is empty.
enum class Listing : uint8_t { kWhole, kFirstOnly };

// The valid choices of one strategy at fixed sizes on one device.
//
// Parameters that no constraint links are stored in separate parts, so a space costs the sum of its
// parts and not their product. A part with too many choices to list is sampled. Immutable, cheap to
// copy, and safe from any thread.
class Space {
 public:
  // The slots of `constraints` are the `fixed` values and then the parameters. An empty space is
  // not an error. Fails if the space is too large to list and too sparse to sample.
  static absl::StatusOr<Space> Build(std::string name, std::vector<Parameter> parameters,
                                     const std::vector<Constraint>& constraints, expr::List fixed,
                                     Listing listing = Listing::kWhole);

  // Makes the space of exactly `count` distinct choices, which `rows` holds end to end. At()
  // returns them in ascending order.
  static Space OfRows(std::string name, std::vector<Parameter> parameters, size_t count,
                      std::vector<uint32_t> rows);

  // The strategy's name.
  const std::string& name() const;
  const std::vector<Parameter>& parameters() const;

  // The number of valid choices, which is exact if listed() and otherwise an estimate.
  double size() const;
  bool empty() const { return size() == 0; }
  // Whether At() works. A listed space can still be huge, as a product of small parts.
  bool listed() const;
  // The approximate memory that the space takes.
  int64_t memory_bytes() const;
  // The work that Build() did, in an expression's steps.
  int64_t build_steps() const;
  // For an empty space, names the constraint or parameter that emptied it.
  const std::string& why_empty() const;

  // The tests that involve parameters. Their slots are fixed_values(), and then the parameters.
  const std::vector<Constraint>& constraints() const;
  const expr::List& fixed_values() const;

  // Returns the first valid choice in the order written, with the last parameter varying fastest.
  // Requires !empty().
  SpaceChoice First() const;
  // Requires listed() and index < size(). At(0) is First(); the rest come in a fixed order.
  SpaceChoice At(uint64_t index) const;
  // Returns a random valid choice, drawn uniformly if listed(). Requires !empty().
  SpaceChoice Sample(Rng& rng) const;
  bool Contains(const SpaceChoice& choice) const;

  Params ToParams(const SpaceChoice& choice) const;
  // Returns the valid choice with exactly these names and texts, if there is one.
  std::optional<SpaceChoice> Find(const Params& params) const;

 private:
  struct Contents;
  explicit Space(std::shared_ptr<const Contents> data) : data_(std::move(data)) {}
  std::shared_ptr<const Contents> data_;
};

// Fails if the spaces together are past kMaxSpaceSteps or kMaxSpaceBytes.
absl::Status CheckCost(absl::Span<const Space> spaces);

// A strategy, by its position among the study's spaces, with a value for every parameter.
struct Candidate {
  int strategy = 0;
  SpaceChoice choice;

  friend auto operator<=>(const Candidate&, const Candidate&) = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Candidate& candidate) {
    return H::combine(std::move(hash), candidate.strategy, candidate.choice);
  }
};

}  // namespace hone

#endif  // HONE_CORE_SPACE_SPACE_H_
