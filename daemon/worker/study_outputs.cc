#include "daemon/worker/study_outputs.h"

#include <algorithm>
#include <array>

#include "core/workload/data/record.h"
#include "core/workload/planning/planner.h"

namespace hone {

void StudyOutputs::Add(const worker::BufferSetup& setup, OutputChecker::Access access) {
  setups_.push_back(setup);
  accesses_.push_back(std::move(access));
}

void StudyOutputs::NoteReference(const BuiltPlan& reference) {
  if (!plain_.empty() || !arranged_.empty()) return;
  for (size_t k = 0; k < setups_.size(); ++k) {
    v1::Buffer& layout = *setups_[k].mutable_buffer();
    const Element& element = ElementOf(layout.type());
    if (layout.role() == v1::BUFFER_ROLE_IN || HoldsStructs(layout) ||
        ElementCount(layout) % 4 != 0 || !reference.module->TakesThreeLanes(reference.bound, k)) {
      continue;
    }
    *layout.mutable_record() = FindType(absl::StrCat(element.name, 3), {}).value().record;
  }
}

void StudyOutputs::MakeCheckers() {
  for (int k = 0; k < std::ssize(setups_); ++k) {
    const worker::BufferSetup& setup = setups_[k];
    if (setup.buffer().role() == v1::BUFFER_ROLE_IN || setup.is_uncompared()) continue;
    if (!ArrangedOutputs::IsNeededFor(setup)) {
      plain_.emplace_back(setup, k, accesses_[k]);
      continue;
    }
    const auto shared = std::ranges::find_if(
        arranged_, [&](const ArrangedOutputs& each) { return each.SharesRowsWith(setup); });
    (shared != arranged_.end() ? *shared : arranged_.emplace_back(context_))
        .Add(setup, k, accesses_[k]);
  }
}

int64_t StudyOutputs::RightValueOf(const v1::StoredCount& count) const {
  const auto name = [](const worker::BufferSetup& setup) { return setup.buffer().name(); };
  const size_t holder = std::ranges::find(setups_, count.buffer(), name) - setups_.begin();
  const v1::Buffer& layout = setups_.at(holder).buffer();
  const Element& element = ElementOf(layout.type());
  std::array<std::byte, sizeof(int64_t)> stored{};
  (layout.role() == v1::BUFFER_ROLE_IN ? accesses_[holder].initial : accesses_[holder].want)(
      count.index() * element.size_bytes, element.size_bytes, stored.data());
  return ValueOf(count, element, stored.data());
}

void StudyOutputs::RunReference(const worker::RunReference& request, worker::Reply& reply) {
  if (plain_.empty() && arranged_.empty()) MakeCheckers();
  for (OutputChecker& checker : plain_) checker.RunReference(request, reply);
  for (ArrangedOutputs& outputs : arranged_) {
    const worker::BufferSetup& setup = outputs.setup();
    outputs.RunReference(setup.has_valid() ? RightValueOf(setup.valid()) : INT64_MAX, request,
                         reply);
  }
}

void StudyOutputs::DryRun() {
  worker::Reply ignored;
  std::ignore = Check(ignored);
  for (const worker::BufferSetup& setup : setups_) {
    if (!ArrangedOutputs::IsNeededFor(setup)) continue;
    const v1::Record record = RecordOf(setup.buffer());
    for (const v1::Field& field : record.fields()) context_.WarmUpInspector(field.type());
  }
}

worker::Inspection StudyOutputs::Inspect() const {
  worker::Inspection inspection;
  for (const OutputChecker& checker : plain_) *inspection.add_outputs() = checker.Errors();
  return inspection;
}

// A count is a plain output, so a wrong one is reported before the rows that it covers.
std::future<void> StudyOutputs::Check(worker::Reply& reply) {
  std::vector<std::future<void>> plain;
  plain.reserve(plain_.size());
  for (const OutputChecker& checker : plain_) plain.push_back(checker.Check(reply));
  return std::async(std::launch::deferred, [this, &reply, plain = std::move(plain)]() mutable {
    for (std::future<void>& check : plain) {
      if (reply.status() == v1::TRIAL_STATUS_OK) check.get();
    }
    for (ArrangedOutputs& outputs : arranged_) {
      if (reply.status() == v1::TRIAL_STATUS_OK) outputs.Check(reply);
    }
  });
}

}  // namespace hone
