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

// The valid choices of some parameters that constraints link to each other and to no others.
// Its methods read and set only those parameters' places in a Choice. Safe from any thread.
class SpacePart {
 public:
  // `members` are positions in the definition's parameters, ascending. Takes the work done from
  // `step_budget`.
  static absl::StatusOr<SpacePart> Build(std::shared_ptr<const SpaceDefinition> definition,
                                         std::vector<int> members,
                                         std::vector<Constraint> constraints, Listing listing,
                                         int64_t& step_budget);

  // All of the definition's parameters, with exactly these choices.
  static SpacePart OfRows(std::shared_ptr<const SpaceDefinition> definition, size_t count,
                          std::vector<uint32_t> rows);

  double size() const { return listed_ ? static_cast<double>(row_count_) : estimate_; }
  bool listed() const { return listed_; }
  size_t memory_bytes() const { return rows_.capacity() * sizeof(uint32_t); }
  const std::string& why_empty() const { return why_empty_; }

  // The choice at `row` in the order written. A part that is not listed has row 0 at least.
  void Set(uint64_t row, Choice& choice) const;
  void Sample(Rng& rng, Choice& choice) const;
  bool Contains(const Choice& choice) const;

 private:
  SpacePart() = default;

  absl::Status FindChoices(Listing listing, int64_t& step_budget);
  // Adds the first choice in the order written, if it is soon found. Says whether it met an error.
  bool AppendFirst(const Levels& filtered_levels, int64_t& step_budget);
  Levels Arrange(const Levels& filtered_levels, bool in_written_order) const;
  bool List(Walker& walker);
  void Probe(Walker& walker);
  void Append(const Choice& choice);
  void SortRows();
  absl::Span<const uint32_t> Row(size_t row) const;
  absl::StatusOr<bool> Test(const Choice& choice, int64_t& steps) const;
  absl::Status FindError(int64_t& step_budget) const;
  void NoteWhyEmpty(const Constraint* constraint);

  std::shared_ptr<const SpaceDefinition> definition_;
  std::vector<int> members_;
  std::vector<Constraint> constraints_;
  bool listed_ = true;
  // Every valid choice if listed, else a few; one value position for each member.
  std::vector<uint32_t> rows_;
  size_t row_count_ = 0;
  double estimate_ = 0;
  Levels levels_;  // For sampling.
  std::string why_empty_;
};

}  // namespace hone

#endif  // HONE_CORE_SPACE_PART_H_
