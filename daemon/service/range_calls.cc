#include "daemon/service/range_calls.h"

#include <set>

#include "absl/strings/str_join.h"
#include "core/base/digest.h"
#include "core/base/status.h"
#include "core/range/size_range.h"
#include "daemon/range/range_summary.h"

namespace hone {
namespace {

constexpr int kMostOwnAnswers = 1000;

uint64_t RevisionOf(const v1::Portfolio& portfolio, const std::vector<Sibling>& own_answers) {
  Digester digester;
  digester.Add(portfolio.selector().SerializeAsString());
  for (const v1::Member& member : portfolio.members())
    digester.Add(member.trust().SerializeAsString());
  for (const Sibling& sibling : own_answers) digester.Add(sibling.key);
  return std::stoull(digester.Finish().substr(0, 16), nullptr, 16) | 1;
}

}  // namespace

absl::StatusOr<v1::TuneRequest> WithDatasetsAsRange(Catalog& catalog, v1::TuneRequest request) {
  const v1::StudySelector& selector = request.study();
  if (request.has_range() && !selector.dataset().empty())
    return Invalid("a range cannot have a dataset");
  if (request.has_range() || !selector.sizes().empty() || !selector.dataset().empty())
    return request;
  HONE_ASSIGN_OR_RETURN(const auto workload, catalog.Find(selector.workload()));
  std::set<Sizes> distinct;
  for (const Dataset& dataset : workload->datasets) distinct.insert(SizesOf(*workload, dataset));
  if (distinct.size() == 1) request.mutable_study()->set_dataset(workload->datasets[0].name);
  if (distinct.size() <= 1) return request;
  if (!request.options().history().empty() ||
      request.options().search() > v1::SEARCH_METHOD_MODEL ||
      RulesOf(selector.objective()).Measure().uses_bands) {
    return Invalid(
        "the datasets together form a range, which these options do not suit; choose one with "
        "--dataset");
  }
  for (const Sizes& sizes : distinct) {
    request.mutable_range()->add_listed()->mutable_sizes()->insert(sizes.begin(), sizes.end());
  }
  return request;
}

absl::StatusOr<v1::StudySelector> SelectStudyOfRange(Catalog& catalog, v1::StudySelector selector,
                                                     const v1::TuneRequest& request) {
  if (!request.options().history().empty() ||
      request.options().search() > v1::SEARCH_METHOD_MODEL) {
    return Invalid("a range has its own search, which takes no other method and no history");
  }
  if (RulesOf(selector.objective()).Measure().uses_bands) {
    return Invalid("the end-to-end objective is tuned at exact sizes; use --sweep");
  }
  HONE_ASSIGN_OR_RETURN(const auto workload, catalog.Find(selector.workload()));
  selector.set_workload(workload->id);
  if (workload->caller)
    return Invalid("a workload with a caller is tuned at the sizes of its data");
  HONE_ASSIGN_OR_RETURN(
      const SizeRange range,
      ResolveRange(*workload, {selector.sizes().begin(), selector.sizes().end()}, request.range()));

  // Gives FAILED_PRECONDITION where no candidate is valid, which a range may allow at some sizes.
  std::shared_ptr<const Study> study;
  const auto select = [&](const WeightedSizes& row) {
    const Sizes sizes = WithValues(workload->default_sizes, row.values);
    v1::StudySelector other = selector;
    *other.mutable_sizes() = {sizes.begin(), sizes.end()};
    const auto found =
        study ? study->AtSizes(sizes, Listing::kFirstOnly) : catalog.FindStudy(other);
    if (found.ok() && study == nullptr) std::tie(study, selector) = std::pair(*found, other);
    return At("at " + absl::StrJoin(sizes, " ", absl::PairFormatter("=")), found.status());
  };
  // The largest goes first, so that its refusal is the one that the user sees.
  const auto volume = [](const WeightedSizes& row) { return VolumeOf(row.values); };
  absl::Status status = select(std::ranges::max(range.rows, {}, volume));
  study = nullptr;
  for (const WeightedSizes& row : range.rows) {
    if (!status.ok() && !absl::IsFailedPrecondition(status)) return status;
    status = select(row);
  }
  if (study == nullptr || (!status.ok() && !absl::IsFailedPrecondition(status))) return status;
  return selector;
}

absl::StatusOr<v1::GetRangeResponse> DescribeRange(Catalog& catalog, ResultStore& results,
                                                   const v1::GetRangeRequest& request) {
  HONE_ASSIGN_OR_RETURN(const auto study, catalog.FindStudy(request.study()));
  HONE_ASSIGN_OR_RETURN(const auto served, FindPortfolio(results, *study));
  v1::GetRangeResponse response;
  if (!served) return response;
  HONE_ASSIGN_OR_RETURN(const auto own_answers,
                        results.AnsweredStudies(*study, INT64_MAX, kMostOwnAnswers));
  response.set_revision(RevisionOf(served->message(), own_answers));
  if (response.revision() == request.known_revision()) return response;
  if (!request.with_selector()) {
    HONE_ASSIGN_OR_RETURN(const auto summary, SummarizeRange(results, *study));
    if (summary) *response.mutable_summary() = *summary;
    return response;
  }
  *response.mutable_portfolio() = served->message();
  *response.mutable_device() = study->device();
  for (const Sibling& sibling : own_answers) {
    response.add_own_answers()->mutable_sizes()->insert(sibling.sizes.begin(), sibling.sizes.end());
  }
  if (HasData(study->workload())) return response;  // A caller that may only query gets no data.
  HONE_ASSIGN_OR_RETURN(Bundle bundle, catalog.FilesOf(study->workload()));
  response.add_files()->set_path(bundle.manifest_path);
  for (auto& [path, content] : bundle.files) {
    v1::FileChunk& file =
        path == bundle.manifest_path ? *response.mutable_files(0) : *response.add_files();
    file.set_path(path);
    file.set_content(std::move(content));
  }
  return response;
}

}  // namespace hone
