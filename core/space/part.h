#ifndef HONE_CORE_SPACE_PART_H_
#define HONE_CORE_SPACE_PART_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/space/space.h"
#include "core/space/walker.h"

namespace hone {

// The valid choices of a group of parameters that constraints link only to each other. The methods
// read and set only those parameters' places in a SpaceChoice. Immutable; safe from any thread.
class SpacePart {
 public:
  // `members` are the group's positions among the definition's parameters, in ascending order. The
  // work done is subtracted from `step_budget`.
  static absl::StatusOr<SpacePart> Build(std::shared_ptr<const SpaceDefinition> definition,
                                         std::vector<int> members,
                                         std::vector<Constraint> constraints, Listing listing,
                                         int64_t& step_budget);

  // Makes a part of all the definition's parameters, with exactly the `count` choices in `rows`.
  static SpacePart OfRows(std::shared_ptr<const SpaceDefinition> definition, size_t count,
                          std::vector<uint32_t> rows);

  double size() const { return listed_ ? static_cast<double>(row_count_) : estimate_; }
  bool listed() const { return listed_; }
  size_t memory_bytes() const { return rows_.capacity() * sizeof(uint32_t); }
  const std::string& why_empty() const { return why_empty_; }

  // Sets `choice` to valid choice number `row`. A part that is not listed has at least row 0.
  void Set(uint64_t row, SpaceChoice& choice) const;
  void Sample(Rng& rng, SpaceChoice& choice) const;
  bool Contains(const SpaceChoice& choice) const;

 private:
  SpacePart() = default;

  absl::Status FindChoices(Listing listing, int64_t& step_budget);
  // Adds the first valid choice if it is found soon. Returns whether a constraint failed to
  // evaluate.
  bool AppendFirst(const Levels& filtered_levels, int64_t& step_budget);
  Levels Arrange(const Levels& filtered_levels, bool in_written_order) const;
  bool List(Walker& walker);
  void Probe(Walker& walker);
  void Append(const SpaceChoice& choice);
  void SortRows();
  absl::Span<const uint32_t> Row(size_t row) const;
  absl::StatusOr<bool> Test(const SpaceChoice& choice, int64_t& steps) const;
  absl::Status FindError(int64_t& step_budget) const;
  void NoteWhyEmpty(const Constraint* constraint);

  std::shared_ptr<const SpaceDefinition> definition_;
  std::vector<int> members_;
  std::vector<Constraint> constraints_;
  bool listed_ = true;
  // All valid choices if listed_, and otherwise a few. A row has a value's position for each
  // member.
  std::vector<uint32_t> rows_;
  size_t row_count_ = 0;
  double estimate_ = 0;
  Levels levels_;  // Kept for sampling, if the part is not listed.
  std::string why_empty_;
};

}  // namespace hone

#endif  // HONE_CORE_SPACE_PART_H_
