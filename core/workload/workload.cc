#include "core/workload/workload.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/expr/tree.h"

namespace hone {

bool BufferSpec::has_random_fill() const {
  return std::ranges::any_of(fills, [](const Formula& fill) {
    return expr::Any(fill.expression.root(),
                     [](const expr::SyntaxNode& node) { return expr::IsRandom(node.op); });
  });
}

std::string BufferSpec::TraitsText() const {
  std::string text = absl::StrCat(traits.SerializeAsString(), any_order ? "any order" : "");
  for (size_t k = 1; k < fills.size(); ++k) absl::StrAppend(&text, ";", fills[k].expression.text());
  if (const std::optional<CountSpec>& count = valid ? valid : first_extent) {
    absl::StrAppend(&text, ";", count->buffer, ";", count->index.expression.text(), ";",
                    count->value.at_zero.expression.text(), ";",
                    count->value.at_one.expression.text());
  }
  return text;
}

absl::StatusOr<const std::string*> SourceOf(const Strategy& strategy, const expr::List& slots) {
  if (!strategy.variant) return &strategy.source;
  HONE_ASSIGN_OR_RETURN(const int64_t position, strategy.variant->Count(slots, 0));
  if (position < std::ssize(strategy.variants)) return &strategy.variants[position];
  return strategy.variant->Error("is ", position, " but the source has ", strategy.variants.size(),
                                 " variants");
}

size_t SourceBytes(const Strategy& strategy) {
  size_t total = strategy.variant ? 0 : strategy.source.size();
  for (const std::string& variant : strategy.variants) total += variant.size();
  return total;
}

bool HasCallersCheck(const Workload& workload, CallersCheck check) {
  return std::ranges::count(workload.buffers, check, &BufferSpec::callers_check) > 0;
}

void AddTraits(const Workload& workload, Digester& digester) {
  for (const BufferSpec& spec : workload.buffers) {
    if (const std::string traits = spec.TraitsText(); !traits.empty())
      digester.Add(spec.name, traits);
    if (workload.caller) digester.Add("caller", static_cast<int>(spec.callers_check));
  }
  for (const BufferSpec& spec : workload.scalars) {
    digester.Add(spec.name, spec.type, spec.fills[0].expression.text(), spec.TraitsText());
  }
}

void DropData(Workload& workload) {
  const auto drop = [](std::optional<DataFile>& file) {
    if (file) file->array = {file->array.shape};
  };
  for (BufferSpec& spec : workload.buffers) {
    drop(spec.file);
    drop(spec.expected);
  }
  for (Dataset& dataset : workload.datasets) std::ranges::for_each(dataset.files, drop);
}

absl::StatusOr<std::shared_ptr<const Workload>> WithData(const Workload& workload) {
  if (workload.reload) return workload.reload();
  return std::shared_ptr<const Workload>(std::shared_ptr<void>(), &workload);
}

bool HasData(const Workload& workload) { return NeedsData(workload) || !workload.datasets.empty(); }

bool NeedsData(const Workload& workload) {
  return workload.caller || std::ranges::any_of(workload.buffers, [](const BufferSpec& spec) {
           return (spec.is_input() && spec.fills.empty()) || spec.expected;
         });
}

const DataFile* InputFile(const Workload& workload, const Dataset* dataset, size_t buffer) {
  const std::optional<DataFile>& file = dataset != nullptr && dataset->files[buffer]
                                            ? dataset->files[buffer]
                                            : workload.buffers[buffer].file;
  return file ? &*file : nullptr;
}

Sizes SizesOf(const Workload& workload, const Dataset& dataset) {
  Sizes sizes = dataset.sizes;
  sizes.insert(workload.default_sizes.begin(), workload.default_sizes.end());
  return sizes;
}

bool IsCapturedByRun(const Workload& workload) {
  const std::string suffix = workload.name.substr(workload.name.rfind('-') + 1);
  return workload.captured && suffix.size() == kCaptureDigestDigits &&
         std::ranges::all_of(suffix, absl::ascii_isxdigit);
}

}  // namespace hone
