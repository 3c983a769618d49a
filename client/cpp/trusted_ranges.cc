#include "client/cpp/trusted_ranges.h"

#include <set>

#include "client/cpp/errors.h"
#include "core/expr/work_limit.h"
#include "core/range/served_portfolio.h"
#include "core/workload/manifest/manifest.h"
#include "core/workload/planning/planner.h"

namespace hone::library {

class TrustedRanges::Range : public std::enable_shared_from_this<Range> {
 public:
  // Gives null if the response holds nothing that may be trusted.
  static std::shared_ptr<Range> Create(const v1::GetRangeResponse& response) {
    if (response.files().empty() ||
        std::ranges::none_of(response.portfolio().members(), &v1::Member::has_trust)) {
      return nullptr;
    }
    Bundle bundle{response.files(0).path()};
    for (const v1::FileChunk& file : response.files()) bundle.files[file.path()] = file.content();
    Files files(std::move(bundle));
    const absl::StatusOr<std::shared_ptr<Workload>> workload = ReadManifest(files);
    if (!workload.ok()) return nullptr;
    auto portfolio = ServedPortfolio::Create(**workload, response.device(), response.portfolio());
    if (!portfolio.ok()) return nullptr;
    auto range = std::make_shared<Range>(*workload, *std::move(portfolio));
    for (const v1::ListedSizes& own : response.own_answers()) {
      range->own_answers_.insert(ValuesOf({own.sizes().begin(), own.sizes().end()}));
    }
    return range;
  }

  Range(std::shared_ptr<const Workload> workload, ServedPortfolio portfolio)
      : workload_(std::move(workload)),
        portfolio_(std::move(portfolio)),
        names_(SizeNames(workload_->default_sizes)),
        defaults_(ValuesOf(workload_->default_sizes)),
        built_(portfolio_.message().members_size()) {}

  std::shared_ptr<Executable> Choose(List<Size> given, runtime::ModuleCache& modules) {
    SizeValues sizes = defaults_;
    for (const Size& size : given) {
      const auto name = std::ranges::find(names_, size.name);
      if (name == names_.end() || std::ranges::count(given, size.name, &Size::name) > 1)
        return nullptr;
      sizes[name - names_.begin()] = size.value;
    }
    if (!Holds(portfolio_.message().spans(), sizes) || own_answers_.contains(sizes)) return nullptr;
    const expr::WorkLimit limit;
    std::vector<int64_t> bytes;
    Ranking ranking = portfolio_.selector().Rank(sizes);
    for (int position = 0; (position = ranking.Next()) >= 0;) {
      const BoundMember* member = portfolio_.member(position);
      std::optional<expr::List> slots = member != nullptr ? member->SlotsAt(sizes) : std::nullopt;
      if (!slots) continue;
      if (bytes.empty()) bytes = BufferBytes(*workload_, *slots);
      if (!portfolio_.IsTrusted(position, sizes, bytes)) continue;
      return MakeExecutable(position, *std::move(slots), bytes, modules);
    }
    return nullptr;
  }

 private:
  // A member with one value of the parameters that follow the sizes.
  struct Built {
    std::vector<std::string> sized_values;
    Choice choice;
    std::shared_ptr<runtime::Module> module;
  };

  v1::Plan PlanOf(const Strategy& strategy, const expr::List& slots) const {
    const expr::WorkLimit limit;
    v1::Plan plan = ValueOrThrow(PlanStrategy(strategy, slots));
    if (const absl::Status status = CompletePlan(*workload_, slots, plan); !status.ok())
      throw ToError(status);
    return plan;
  }

  std::shared_ptr<const Built> Build(int position, const expr::List& slots,
                                     runtime::ModuleCache& modules) {
    const BoundMember& member = *portfolio_.member(position);
    std::vector<std::string> sized_values = member.SizedValuesIn(slots);
    {
      const std::scoped_lock lock(mutex_);
      for (const std::shared_ptr<const Built>& known : built_[position]) {
        if (known->sized_values == sized_values) return known;
      }
    }
    const Choice choice{.provenance = Provenance::kSelected,
                        .checked = false,
                        .strategy = member.strategy().name,
                        .params = member.ParamsIn(slots),
                        .checked_in_range = true};
    if (NeedsFullChecks(portfolio_.message().members(position), choice.params)) return nullptr;
    const auto built = std::make_shared<const Built>(
        Built{std::move(sized_values), choice, modules.Get(PlanOf(member.strategy(), slots))});
    const std::scoped_lock lock(mutex_);
    if (built_[position].size() < kMostVariants) built_[position].push_back(built);
    return built;
  }

  std::shared_ptr<Executable> MakeExecutable(int position, expr::List slots,
                                             const std::vector<int64_t>& bytes,
                                             runtime::ModuleCache& modules) {
    const std::shared_ptr<const Built> built = Build(position, slots, modules);
    if (built == nullptr) return nullptr;
    Choice choice = built->choice;
    for (size_t k = 0; k < bytes.size(); ++k)
      choice.buffer_bytes[workload_->buffers[k].name] = bytes[k];
    auto make_plan = [range = shared_from_this(), position, slots = std::move(slots)] {
      return range->PlanOf(range->portfolio_.member(position)->strategy(), slots);
    };
    return std::make_shared<Executable>(std::move(make_plan), std::move(choice), built->module);
  }

  const std::shared_ptr<const Workload> workload_;
  const ServedPortfolio portfolio_;
  const std::vector<std::string> names_;
  const SizeValues defaults_;
  std::set<SizeValues> own_answers_;
  std::mutex mutex_;
  std::vector<std::vector<std::shared_ptr<const Built>>> built_;  // By member.
};

std::shared_ptr<Executable> TrustedRanges::Choose(std::string_view workload, List<Size> sizes) {
  std::shared_ptr<Range> range;
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = by_workload_.find(workload); found != by_workload_.end()) {
      range = found->second.range;
    }
  }
  try {
    return range ? TranslatingErrors([&] { return range->Choose(sizes, modules_); }) : nullptr;
  } catch (const Error&) {
    return nullptr;  // The member does not build here. The daemon's answer has a stand-in.
  }
}

std::shared_ptr<Executable> TrustedRanges::Choose(const v1::StudySelector& study) {
  std::vector<Size> sizes;
  for (const auto& [name, value] : study.sizes()) sizes.emplace_back(name, value);
  return Choose(study.workload(), sizes);
}

void TrustedRanges::Follow(const v1::StudySelector& study) {
  {
    const std::scoped_lock lock(mutex_);
    if (!by_workload_.try_emplace(study.workload(), Followed{study}).second) return;
  }
  Refresh({study});
}

void TrustedRanges::Refresh() {
  std::unique_lock lock(mutex_);
  const auto all = by_workload_;
  lock.unlock();
  for (const auto& [workload, followed] : all) Refresh(followed);
}

void TrustedRanges::Refresh(Followed followed) {
  const absl::StatusOr<v1::GetRangeResponse> response =
      link_.GetRange(followed.study, followed.revision);
  if (!response.ok() || response->revision() == followed.revision) return;
  followed.revision = response->revision();
  followed.range = Range::Create(*response);
  const std::scoped_lock lock(mutex_);
  std::swap(by_workload_.at(followed.study.workload()), followed);
}

}  // namespace hone::library
