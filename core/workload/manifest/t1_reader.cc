#include "core/workload/manifest/t1_reader.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "core/base/status.h"
#include "core/expr/tree.h"
#include "core/workload/data/fill.h"
#include "core/workload/data/npy.h"

namespace hone {
namespace {

// A few bytes of T1 can ask for any amount of expected data, which is computed as the file is read.
constexpr int64_t kMaxComputedElements = int64_t{1} << 24;

// Whether generating `count` elements takes at most a few seconds. The cost of arithmetic follows
// from the text's length, but that of lists has to be measured.
bool IsQuickToGenerate(const expr::Expression& fill, int64_t count) {
  constexpr int64_t kMostCharacters = int64_t{1} << 30;
  if (std::ssize(fill.text()) * count > kMostCharacters) return false;
  const auto is_list = [](const expr::SyntaxNode& node) {
    return node.op == expr::Op::kRange || node.op == expr::Op::kMakeList ||
           !node.constant.is_number();
  };
  if (!expr::Any(fill.root(), is_list)) return true;
  int64_t steps = 0;
  for (int64_t i = 0; i < count && steps <= expr::kMaxSteps; ++i) {
    if (!fill.Evaluate({expr::Value(i)}, {}, &steps).ok()) break;  // Generate() reports this.
  }
  return steps <= expr::kMaxSteps;
}

absl::StatusOr<std::string> MakeNpy(const T1Array& array) {
  HONE_ASSIGN_OR_RETURN(const Element element, FindElement(array.type));
  std::string file = NpyHeader(element, {array.count});
  if (array.bytes != nullptr) return file + *array.bytes;
  HONE_ASSIGN_OR_RETURN(expr::Expression expression, expr::Expression::Parse(array.fill, {"i"}));
  const Fill fill{.formula = {std::move(expression), array.where}, .element = element};
  if (!IsQuickToGenerate(fill.formula.expression, array.count)) {
    return fill.formula.Error("takes too long for so many elements; save them for BinaryRaw");
  }
  const size_t start = file.size();
  file.resize(start + array.count * element.size_bytes);
  auto* const elements = reinterpret_cast<std::byte*>(file.data() + start);
  HONE_RETURN_IF_ERROR(Generate(fill, 0, {elements, file.size() - start}, 1));
  return file;
}

}  // namespace

bool IsT1(const std::string& path) { return absl::EndsWithIgnoreCase(path, ".json"); }

absl::Status SetT1Dialect(Files& files, const std::string& dialect) {
  HONE_ASSIGN_OR_RETURN(const std::string text, files.ReadText(files.manifest_path()));
  files.ReplaceManifest(WithT1Dialect(text, dialect));
  return absl::OkStatus();
}

absl::StatusOr<T1Translation> DeriveManifest(Files& files) {
  HONE_ASSIGN_OR_RETURN(const std::string text, files.ReadText(files.manifest_path()));
  const T1FileReader read = [&](const std::string& path, T1FileKind kind) {
    return files.Read(path, kind == T1FileKind::kData ? kMaxWorkloadBytes : kMaxTextFileBytes);
  };
  HONE_ASSIGN_OR_RETURN(T1Translation translation, TranslateT1(files.manifest_path(), text, read));
  int64_t computed = 0;
  int64_t copied_bytes = 0;
  for (const T1Array& array : translation.arrays) {
    if (array.bytes != nullptr) {
      copied_bytes += std::ssize(*array.bytes);
    } else {
      computed += std::min(array.count, kMaxComputedElements + 1);
    }
    HONE_RETURN_IF_ERROR(At(array.where, CheckBundleSize(0, copied_bytes)));
    if (computed > kMaxComputedElements) {
      return Invalid(array.where, ": Constant and Generator references may have ",
                     kMaxComputedElements, " elements in all; save more for BinaryRaw");
    }
  }
  for (const T1Array& array : translation.arrays) {
    HONE_ASSIGN_OR_RETURN(std::string file, MakeNpy(array));
    files.Derive(array.path, std::move(file));
  }
  if (!translation.obstacle.empty()) files.Derive(kT1NoSource, "");
  files.Derive(kManifestName, translation.manifest);
  return translation;
}

}  // namespace hone
