#include "daemon/range/range_summary.h"

#include <cmath>

#include "core/base/status.h"
#include "core/workload/describe.h"

namespace hone {

absl::StatusOr<std::optional<ServedPortfolio>> FindPortfolio(ResultStore& store,
                                                             const Study& study) {
  HONE_ASSIGN_OR_RETURN(std::optional<ServedPortfolio> served, store.ranges().Portfolio(study));
  if (!served) return served;
  HONE_ASSIGN_OR_RETURN(const auto failures, store.RaceCheckFailures(study.workload()));
  v1::Portfolio portfolio = served->message();
  for (v1::Member& member : *portfolio.mutable_members()) {
    for (const auto& [stored, sizes] : failures) {
      if (!member.failure().empty() || !IsTrialOf(member, stored.strategy_key, stored.params()))
        continue;
      member.set_failure(
          absl::StrCat(StatusText(stored.trial.status()), ": ", FirstLine(stored.trial.detail()),
                       " (", TryCommandText(study.workload().name, stored.trial.id()), ")"));
    }
  }
  return ServedPortfolio::Create(study.workload(), study.device(), std::move(portfolio));
}

absl::StatusOr<std::optional<v1::RangeSummary>> SummarizeRange(ResultStore& store,
                                                               const Study& study) {
  HONE_ASSIGN_OR_RETURN(const std::optional<ServedPortfolio> served, FindPortfolio(store, study));
  if (!served) return std::nullopt;
  HONE_ASSIGN_OR_RETURN(const v1::RangeTimings timings, store.ranges().Timings(study));
  const v1::Portfolio& portfolio = served->message();
  v1::RangeSummary summary;
  for (int k = 0; const auto& [name, value] : study.sizes()) {
    (*summary.mutable_spans())[name] = portfolio.spans(k++);
  }
  *summary.mutable_members() = portfolio.members();
  summary.set_candidate_count(timings.columns_size());

  std::vector<double> best(timings.rows_size(), HUGE_VAL);
  std::vector<v1::SizeSummary> rows(timings.rows_size());
  for (const v1::TimedMember& column : timings.columns()) {
    if (!MemberOf(study.workload(), column.member())) continue;
    const Params params(column.member().params().begin(), column.member().params().end());
    const auto member = std::ranges::find_if(portfolio.members(), [&](const v1::Member& each) {
      return IsTrialOf(each, column.member().strategy_key(), params);
    });
    summary.set_cell_count(summary.cell_count() + column.rows_size());
    for (int k = 0; k < column.rows_size(); ++k) {
      const double score = column.scores(k);
      v1::SizeSummary& row = rows[column.rows(k)];
      if (score == 0 || column.is_barred()) continue;
      best[column.rows(k)] = std::min(best[column.rows(k)], score);
      if (member == portfolio.members().end()) row.set_is_compared(true);
      if (member == portfolio.members().end() || (row.score() > 0 && row.score() <= score))
        continue;
      row.set_score(score);
      row.set_member(static_cast<int32_t>(member - portfolio.members().begin()));
    }
  }
  std::map<Sizes, int> ascending;
  for (int k = 0; k < timings.rows_size(); ++k) {
    const SizeValues values(timings.rows(k).values().begin(), timings.rows(k).values().end());
    if (rows[k].score() > 0) ascending[WithValues(study.sizes(), values)] = k;
  }
  double sum = 0;
  int compared_count = 0;
  for (const auto& [sizes, k] : ascending) {
    rows[k].mutable_sizes()->insert(sizes.begin(), sizes.end());
    rows[k].set_fraction_of_best(best[k] / rows[k].score());
    sum += std::log(rows[k].fraction_of_best());
    compared_count += rows[k].is_compared() ? 1 : 0;
    *summary.add_sizes() = std::move(rows[k]);
  }
  summary.set_mean_fraction_of_best(std::exp(sum / std::max(1, compared_count)));
  return summary;
}

}  // namespace hone
