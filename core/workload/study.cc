#include "core/workload/study.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/base/digest.h"
#include "core/base/spelling.h"
#include "core/base/status.h"
#include "core/base/workload_limits.h"
#include "core/expr/tree.h"
#include "core/expr/work_limit.h"
#include "core/workload/data/contents.h"
#include "core/workload/data/element.h"
#include "core/workload/device_identity.h"
#include "core/workload/planning/planner.h"
#include "core/workload/source/confinement.h"

namespace hone {
namespace {

// A typical GPU, with which shapes and launches can be validated when no device is given.
v1::Device PlaceholderDevice() {
  v1::Device device;
  device.set_type(v1::DEVICE_TYPE_GPU);
  device.set_compute_units(16);
  device.set_max_work_group_size(1024);
  device.set_local_memory_bytes(32 << 10);
  return device;
}

absl::StatusOr<std::optional<double>> Amount(const std::optional<Formula>& formula,
                                             const expr::List& slots) {
  if (!formula) return std::nullopt;
  HONE_ASSIGN_OR_RETURN(const double amount, formula->Amount(slots));
  return amount;
}

// Returns `values` without repeats. Fails if one of them cannot be a macro.
absl::StatusOr<expr::List> DistinctValues(const ParameterSpec& spec, const expr::List& values) {
  const auto out_of_order = [](const expr::Value& a, const expr::Value& b) {
    return !a.is_int() || !b.is_int() || a.as_int() >= b.as_int();
  };
  if (values.size() > 1 && std::ranges::adjacent_find(values, out_of_order) == values.end()) {
    return values;  // An ascending range has no repeats, and may be too long to convert to text.
  }
  expr::List distinct;
  std::set<std::string> seen;
  for (const expr::Value& value : values) {
    if (value.is_list() || (value.is_float() && !std::isfinite(value.as_double()))) {
      return Invalid(spec.where, ": each value of ", spec.name,
                     " must be a finite number, or a string");
    }
    if (!seen.insert(value.Text()).second) continue;
    distinct.push_back(value);
    if (!value.is_string()) continue;
    HONE_RETURN_IF_ERROR(
        At(absl::StrCat(spec.where, ": in ", spec.name), CheckMacroText(value.as_string())));
  }
  return distinct;
}

std::string Gibibytes(int64_t bytes) {
  return absl::StrFormat("%.1f GiB", static_cast<double>(bytes) / (1 << 30));
}

}  // namespace

bool HasDefaultTolerance(const worker::BufferSetup& setup) {
  const v1::Record record = RecordOf(setup.buffer());
  const auto is_float = [](const v1::Field& field) { return ElementOf(field.type()).is_float(); };
  return setup.buffer().role() != v1::BUFFER_ROLE_IN &&
         std::ranges::any_of(record.fields(), is_float) && !setup.has_atol() &&
         !setup.states_rtol();
}

absl::StatusOr<std::shared_ptr<const Study>> Study::Create(std::shared_ptr<const Workload> workload,
                                                           const Sizes& overrides,
                                                           std::optional<v1::Device> device,
                                                           v1::CacheMode cache_mode,
                                                           v1::Objective objective, Listing listing,
                                                           const DataChoice& data) {
  if (device && !workload->obstacle.empty()) return Invalid(workload->obstacle);
  if (device && !Runs(*device, workload->language)) {
    return Invalid(workload->name, " is written in ", LanguageOf(workload->language).title,
                   ", which ", device->name(), " of ", device->platform(), " does not run");
  }
  const expr::WorkLimit limit;
  Study study;
  study.workload_ = std::move(workload);
  study.has_device_ = device.has_value();
  study.device_ = device ? *std::move(device) : PlaceholderDevice();
  if (objective != v1::OBJECTIVE_UNSPECIFIED) study.objective_ = objective;
  const Measurement measurement = RulesOf(objective).Measure();
  if (cache_mode == v1::CACHE_MODE_WARM || !measurement.may_flush_caches) {
    study.cache_mode_ = v1::CACHE_MODE_WARM;
  }
  HONE_RETURN_IF_ERROR(study.SetSizes(overrides, data.dataset));
  HONE_RETURN_IF_ERROR(study.ChooseDataset(data.may_lack_data));
  HONE_RETURN_IF_ERROR(study.SetBuffers());
  if (study.has_device_) {
    const bool in_bands = measurement.uses_bands && study.workload_->bands;
    HONE_RETURN_IF_ERROR(in_bands ? study.SetBanding() : study.CheckFit());
  }
  HONE_ASSIGN_OR_RETURN(study.flops_, Amount(study.workload_->flops, study.fixed_));
  HONE_ASSIGN_OR_RETURN(study.bytes_, Amount(study.workload_->bytes, study.fixed_));
  HONE_RETURN_IF_ERROR(study.SetSpaces(listing));
  HONE_RETURN_IF_ERROR(study.SetReference());
  study.key_ = study.ComputeKey();
  return std::make_shared<const Study>(std::move(study));
}

absl::Status Study::SetSizes(const Sizes& overrides, const std::string& dataset) {
  sizes_ = workload_->default_sizes;
  if (!dataset.empty()) {
    const auto found = std::ranges::find(workload_->datasets, dataset, &Dataset::name);
    if (found == workload_->datasets.end()) {
      return Invalid(workload_->name, " has no dataset \"", dataset, "\"",
                     Suggestion(dataset, NamesOf(workload_->datasets)));
    }
    dataset_ = &*found;
    sizes_ = SizesOf(*workload_, *dataset_);
  }
  for (const auto& [name, value] : overrides) {
    if (!sizes_.contains(name)) {
      return Invalid(workload_->name, " has no size \"", name, "\"",
                     Suggestion(name, SizeNames(sizes_)));
    }
    if (value < 0) return Invalid("size ", name, " is ", value, " but must not be negative");
    if (dataset_ != nullptr && dataset_->sizes.contains(name) && sizes_[name] != value) {
      return Invalid("size ", name, " is ", value, " but dataset ", dataset, " has ", sizes_[name]);
    }
    sizes_[name] = value;
  }
  fixed_ = FixedValues(sizes_, device_);
  return absl::OkStatus();
}

absl::Status Study::ChooseDataset(bool may_lack_data) {
  for (const Dataset& dataset : workload_->datasets) {
    if (dataset_ == nullptr && std::ranges::includes(sizes_, dataset.sizes) &&
        MatchData(*workload_, &dataset, fixed_).ok()) {
      dataset_ = &dataset;
    }
  }
  const absl::Status fit = MatchData(*workload_, dataset_, fixed_);
  lacks_data_ = !fit.ok();
  // Only a reference could run without the data.
  const bool may_go_on = may_lack_data && dataset_ == nullptr &&
                         std::ranges::any_of(workload_->buffers, &BufferSpec::lacks_expected);
  return may_go_on ? absl::OkStatus() : fit;
}

absl::Status Study::SetBuffers() {
  for (size_t k = 0; k < workload_->buffers.size(); ++k) {
    HONE_ASSIGN_OR_RETURN(buffers_.emplace_back(),
                          PlanSetup(workload_->buffers[k], fixed_, FileOf(k) != nullptr));
  }
  for (const BufferSpec& spec : workload_->scalars) {
    HONE_ASSIGN_OR_RETURN(scalars_.emplace_back(), PlanSetup(spec, fixed_, /*is_uploaded=*/false));
  }
  scalars_ = ScalarsIn(dataset_);
  return absl::OkStatus();
}

std::vector<worker::BufferSetup> Study::ScalarsIn(const Dataset* dataset) const {
  std::vector<worker::BufferSetup> setups = scalars_;
  for (size_t k = 0; dataset != nullptr && k < setups.size(); ++k) {
    const std::optional<Formula>& value = dataset->scalars[k];
    if (!value) continue;
    std::ranges::fill(*setups[k].mutable_fills(), value->expression.text());
    setups[k].set_fill_where(value->where);
  }
  return setups;
}

std::vector<const Dataset*> Study::SiblingDatasets() const {
  std::vector<const Dataset*> siblings;
  for (const Dataset& other : workload_->datasets) {
    if (dataset_ != nullptr && &other != dataset_ && std::ranges::includes(sizes_, other.sizes) &&
        other.HasFilesLike(*dataset_) && MatchData(*workload_, &other, fixed_).ok()) {
      siblings.push_back(&other);
    }
  }
  return siblings;
}

bool Study::has_files() const {
  return dataset_ != nullptr || workload_->caller ||
         std::ranges::any_of(workload_->buffers,
                             [](const BufferSpec& spec) { return spec.file.has_value(); });
}

absl::Status Study::SetBanding() {
  std::vector<v1::Buffer> buffers;
  buffers.reserve(buffers_.size());
  for (const worker::BufferSetup& setup : buffers_) buffers.push_back(setup.buffer());
  HONE_ASSIGN_OR_RETURN(banding_, Banding::Create(*workload_, sizes_, device_, std::move(buffers)));
  return absl::OkStatus();
}

absl::Status Study::CheckFit() const {
  const char* const advice = workload_->bands
                                 ? "; choose smaller sizes, or --objective end-to-end for bands"
                                 : "; choose smaller sizes";
  for (const worker::BufferSetup& setup : buffers_) {
    const v1::Buffer& buffer = setup.buffer();
    if (buffer.size_bytes() + 2 * kGuardBytes <= device_.max_allocation_bytes()) continue;
    return absl::OutOfRangeError(
        absl::StrCat("buffer ", buffer.name(), " needs ", Gibibytes(buffer.size_bytes()),
                     " of memory and two guards, but ", device_.name(), " allocates at most ",
                     Gibibytes(device_.max_allocation_bytes()), " at once", advice));
  }
  if (memory_bytes() <= device_.global_memory_bytes()) return absl::OkStatus();
  return absl::OutOfRangeError(absl::StrCat("the buffers and their copies for checking need ",
                                            Gibibytes(memory_bytes()), " of memory but ",
                                            device_.name(), " has ",
                                            Gibibytes(device_.global_memory_bytes()), advice));
}

absl::StatusOr<Space> Study::BuildSpace(const Strategy& strategy, Listing listing) {
  std::vector<Parameter> parameters;
  int64_t value_count = 0;
  for (const Space& space : spaces_) {
    for (const Parameter& other : space.parameters()) value_count += std::ssize(other.values);
  }
  for (const ParameterSpec& spec : strategy.parameters) {
    expr::Value values;
    if (const auto* formula = std::get_if<Formula>(&spec.values)) {
      if (!has_device_ && UsesDevice(formula->expression)) {
        return formula->Error("depends on the device, so counting needs --device");
      }
      HONE_ASSIGN_OR_RETURN(values, formula->Evaluate(fixed_));
      if (!values.is_list()) return formula->Error("must give a list, in [brackets]");
    } else {
      values = expr::Value(std::get<expr::List>(spec.values));
    }
    value_count += std::ssize(values.as_list());
    if (value_count > kMaxParameterValues) {
      return Invalid(spec.where, ": the parameters have more than ", kMaxParameterValues,
                     " values in all");
    }
    parameters.push_back({.name = spec.name});
    HONE_ASSIGN_OR_RETURN(parameters.back().values, DistinctValues(spec, values.as_list()));
  }
  if (banding_) return BuildBandedSpace(*banding_, strategy, sizes_, std::move(parameters), fixed_);
  std::vector<Constraint> constraints;
  for (const Formula& formula : strategy.constraints) {
    if (!has_device_ && UsesDevice(formula.expression)) {
      ++constraints_left_out_;
    } else {
      constraints.push_back({formula.expression, formula.where});
    }
  }
  return Space::Build(strategy.name, std::move(parameters), constraints, fixed_, listing);
}

absl::Status Study::SetSpaces(Listing listing) {
  for (const Strategy& strategy : workload_->strategies) {
    HONE_ASSIGN_OR_RETURN(Space space, BuildSpace(strategy, listing));
    spaces_.push_back(std::move(space));
    HONE_RETURN_IF_ERROR(CheckCost(spaces_));
  }
  const auto first = std::ranges::find_if_not(spaces_, &Space::empty);
  if (first == spaces_.end()) {
    const auto reason = [](std::string* out, const Space& space) {
      absl::StrAppend(out, "\n  ", space.name(), ": ", space.why_empty());
    };
    return FailedPrecondition(workload_->name,
                              " has no valid candidate here:", absl::StrJoin(spaces_, "", reason));
  }
  default_ = {static_cast<int>(first - spaces_.begin()), first->First()};
  return absl::OkStatus();
}

absl::Status Study::SetReference() {
  HONE_RETURN_IF_ERROR(PlanOf(default_).status());
  if (std::ranges::none_of(workload_->buffers, &BufferSpec::lacks_expected)) {
    if (workload_->caller) reference_kind_ = v1::REFERENCE_KIND_CALLER;
    return absl::OkStatus();
  }
  if (const std::optional<Strategy>& reference = workload_->reference) {
    reference_kind_ = v1::REFERENCE_KIND_KERNEL;
    HONE_ASSIGN_OR_RETURN(reference_,
                          Plan(*reference, fixed_, banding_ ? banding_->reference_count() : 1));
    return absl::OkStatus();
  }
  reference_kind_ = v1::REFERENCE_KIND_DEFAULT_CANDIDATE;
  Candidate candidate = default_;
  if (const std::optional<NamedReference>& named = workload_->named_reference) {
    // At sizes where the named candidate is not valid, the candidates must agree as usual.
    if (const absl::StatusOr<Candidate> found = FindNamed(*this, *named); found.ok()) {
      reference_kind_ = v1::REFERENCE_KIND_NAMED_CANDIDATE;
      candidate = *found;
    }
  }
  HONE_ASSIGN_OR_RETURN(reference_, ReferencePlanOf(candidate));
  reference_candidate_ = std::move(candidate);
  return absl::OkStatus();
}

absl::StatusOr<v1::Plan> Study::ReferencePlanOf(const Candidate& candidate) const {
  return Plan(StrategyOf(candidate), SlotsOf(candidate),
              banding_ ? banding_->reference_count() : 1);
}

std::string Study::ComputeKey() const {
  Digester digester;
  digester.Add(workload_->name, objective_, cache_mode_, device_.name(), device_.platform(),
               device_.driver_version(), sizes_.size());
  for (const auto& [name, value] : sizes_) digester.Add(name, value);
  if (banding_) digester.Add(banding_->key());
  for (size_t k = 0; k < buffers_.size(); ++k) {
    const worker::BufferSetup& setup = buffers_[k];
    const BufferSpec& spec = workload_->buffers[k];
    digester.Add(spec.name, spec.type, spec.role, absl::StrJoin(setup.buffer().shape(), ","),
                 setup.fills().empty() ? "" : setup.fills(0),
                 FileOf(k) != nullptr ? FileOf(k)->digest : "",
                 spec.expected ? spec.expected->digest : "", expr::Value(setup.rtol()).Text(),
                 setup.has_atol() ? expr::Value(setup.atol()).Text() : "");
  }
  AddTraits(*workload_, digester);
  const auto add_scalars = [&](const Dataset& dataset) {
    for (const std::optional<Formula>& value : dataset.scalars) {
      if (value) digester.Add(value->expression.text());
    }
  };
  if (dataset_ != nullptr) add_scalars(*dataset_);
  for (const Dataset* sibling : SiblingDatasets()) {
    for (const std::optional<DataFile>& file : sibling->files)
      digester.Add(file ? file->digest : "");
    add_scalars(*sibling);
  }
  if (reference_candidate_) {
    digester.Add(StrategyOf(*reference_candidate_).key);
    for (const auto& [name, text] : ParamsOf(*reference_candidate_)) digester.Add(name, text);
  } else if (const std::optional<Strategy>& reference = workload_->reference) {
    digester.Add(reference->key);
  }
  return VariantKey(digester.Finish(), device_);
}

const Strategy& Study::StrategyOf(const Candidate& candidate) const {
  return workload_->strategies[candidate.strategy];
}

Params Study::ParamsOf(const Candidate& candidate) const {
  return spaces_[candidate.strategy].ToParams(candidate.choice);
}

std::optional<Candidate> Study::Find(const std::string& strategy_key, const Params& params) const {
  const auto found = std::ranges::find(workload_->strategies, strategy_key, &Strategy::key);
  if (found == workload_->strategies.end()) return std::nullopt;
  const int strategy = static_cast<int>(found - workload_->strategies.begin());
  std::optional<SpaceChoice> choice = spaces_[strategy].Find(params);
  if (!choice) return std::nullopt;
  return Candidate{strategy, *std::move(choice)};
}

std::optional<Candidate> Study::FirstWritten(
    size_t excluded_count, const std::function<bool(const Candidate&)>& excluded) const {
  for (int strategy = 0; strategy < std::ssize(spaces_); ++strategy) {
    const Space& space = spaces_[strategy];
    const double reach = std::min(space.size(), static_cast<double>(excluded_count + 1));
    Rng rng(0);
    for (uint64_t index = 0; static_cast<double>(index) < reach; ++index) {
      Candidate candidate{strategy, space.First()};
      if (index > 0) candidate.choice = space.listed() ? space.At(index) : space.Sample(rng);
      if (!excluded(candidate)) return candidate;
    }
  }
  return std::nullopt;
}

expr::List Study::SlotsOf(const Candidate& candidate) const {
  // The parameter that counts bands comes last, and has no slot.
  const absl::Span<const Parameter> parameters = spaces_[candidate.strategy].parameters();
  return WithChosenValues(fixed_, parameters.first(StrategyOf(candidate).parameters.size()),
                          candidate.choice);
}

absl::StatusOr<v1::Plan> Study::PlanOf(const Candidate& candidate) const {
  return Plan(StrategyOf(candidate), SlotsOf(candidate),
              banding_ ? banding_->counts()[candidate.choice.back()] : 1);
}

bool Study::IsRuledOutAt(const Candidate& candidate, const Sizes& sizes) const {
  if (!std::ranges::equal(std::views::keys(sizes), std::views::keys(sizes_))) return false;
  const expr::WorkLimit limit;
  expr::List slots = SlotsOf(candidate);
  std::ranges::copy(FixedValues(sizes, device_), slots.begin());
  return std::ranges::any_of(StrategyOf(candidate).constraints, [&](const Formula& constraint) {
    const absl::StatusOr<expr::Value> holds = constraint.Evaluate(slots);
    return !UsesDevice(constraint.expression) && holds.ok() && !holds->Truth();
  });
}

absl::StatusOr<v1::Plan> Study::Plan(const Strategy& strategy, const expr::List& slots,
                                     int64_t band_count) const {
  const expr::WorkLimit limit;
  HONE_ASSIGN_OR_RETURN(v1::Plan plan, banding_ ? banding_->Plan(strategy, slots, band_count)
                                                : PlanStrategy(strategy, slots));
  HONE_RETURN_IF_ERROR(CompletePlan(*workload_, fixed_, plan));
  return !banding_ && RulesOf(objective_).Measure().uses_bands ? InOneBand(std::move(plan)) : plan;
}

bool Study::IsCutUnlikeTheReference(const Candidate& candidate) const {
  return banding_ && banding_->reference_count() == 1 &&
         banding_->counts()[candidate.choice.back()] > 1;
}

absl::StatusOr<Candidate> FindNamed(const Study& study, const NamedReference& named,
                                    const char* label) {
  if (!named.strategy) return study.default_candidate();
  const Strategy& strategy = study.workload().strategies[*named.strategy];
  const Space& whole = study.spaces()[*named.strategy];
  const auto refuse = [&](const std::string& reason) {
    return Invalid(label, named.text, ": no such candidate is valid here: ", reason);
  };
  if (whole.empty()) return refuse(whole.why_empty());

  std::vector<Parameter> narrowed(whole.parameters().begin(),
                                  whole.parameters().begin() + std::ssize(strategy.parameters));
  for (Parameter& parameter : narrowed) {
    const auto given = named.params.find(parameter.name);
    if (given == named.params.end()) continue;
    std::erase_if(parameter.values,
                  [&](const expr::Value& value) { return value.Text() != given->second; });
    if (parameter.values.empty()) return refuse(given->first + " has no value " + given->second);
  }
  std::vector<Constraint> constraints;
  constraints.reserve(strategy.constraints.size());
  for (const Formula& each : strategy.constraints)
    constraints.push_back({each.expression, each.where});
  HONE_ASSIGN_OR_RETURN(const Space part, Space::Build(strategy.name, narrowed, constraints,
                                                       FixedValues(study.sizes(), study.device())));
  if (part.empty()) return refuse(part.why_empty());

  Candidate candidate{*named.strategy, whole.First()};  // This keeps any band count.
  const Params params = part.ToParams(part.First());
  for (size_t k = 0; k < narrowed.size(); ++k) {
    const expr::List& values = whole.parameters()[k].values;
    candidate.choice[k] = static_cast<uint32_t>(
        std::ranges::find(values, params.at(narrowed[k].name), &expr::Value::Text) -
        values.begin());
  }
  return candidate;
}

absl::StatusOr<std::string> ScalarsOf(const Study& study, uint64_t seed) {
  worker::Allocate drawn;
  drawn.mutable_scalars()->Assign(study.scalars().begin(), study.scalars().end());
  drawn.mutable_sizes()->insert(study.sizes().begin(), study.sizes().end());
  HONE_ASSIGN_OR_RETURN(const std::vector<std::byte> values,
                        DrawScalars(drawn, study.device(), seed));
  return std::string(reinterpret_cast<const char*>(values.data()), values.size());
}

std::vector<int> Study::RandomBuffers() const {
  std::vector<int> positions;
  for (int k = 0; k < std::ssize(buffers_); ++k) {
    if (FileOf(k) == nullptr && workload_->buffers[k].has_random_fill()) positions.push_back(k);
  }
  return positions;
}

bool Study::has_fresh_buffers() const {
  if (const std::optional<CallerSpec>& caller = workload_->caller) {
    return caller->fresh && caller->fresh->Evaluate(fixed_).value_or(expr::Value(false)).Truth();
  }
  return std::ranges::none_of(buffers_, &worker::BufferSetup::has_expected) &&
         !RandomBuffers().empty();
}

}  // namespace hone
