#include "client/capture/workload.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/capture/arguments.h"
#include "client/capture/datasets.h"
#include "client/capture/overlaps.h"
#include "core/base/directive.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/exchange/toml.h"
#include "core/expr/lexer.h"
#include "core/expr/value.h"
#include "core/workload/data/npy.h"

namespace hone::capture {
namespace {

using layer::kSourceName;
using Kind = layer::ArgumentRecord::Kind;

constexpr std::array kLocalNames = {"HONE_LOCAL_X", "HONE_LOCAL_Y", "HONE_LOCAL_Z"};

// Writes a macro's text as a TOML number if that keeps its spelling, and otherwise as a string.
std::string TomlMacro(const std::string& text) {
  const expr::Value value = expr::Value::FromText(text);
  return value.is_number() && value.Text() == text ? text : TomlString(text);
}

std::string TomlExtents(const layer::Extents& extents) {
  return "[" + absl::StrJoin(extents.begin(), std::ranges::find(extents, 0), ", ") + "]";
}

// A manifest's launches have no global offset, so these macros add it in the source.
std::string OffsetMacros(const layer::Extents& offset) {
  return absl::StrFormat(
      "// Added by Hone: the launch had a global offset.\n"
      "#define get_global_offset(d) ((size_t)((d) == 0 ? %dul : (d) == 1 ? %dul : (d) == 2 ? %dul "
      ": 0))\n#define get_global_id(d) (get_global_id(d) + get_global_offset(d))\n",
      offset[0], offset[1], offset[2]);
}

// What the manifest calls the buffer or the scalar at this position.
std::string NameOf(const layer::ArgumentRecord& argument, size_t position) {
  if (expr::IsName(argument.name) && argument.name != "null") return argument.name;
  return absl::StrCat(expr::IsIdentifier(argument.name) ? argument.name : "", "_", position + 1);
}

std::string StructName(size_t position) { return absl::StrCat("Argument", position + 1); }

bool AreAllEqual(const std::vector<std::string>& texts) {
  return std::ranges::count(texts, texts[0]) == std::ssize(texts);
}

// Adds a copy of each source that includes only the other copies. Returns the main one's name.
std::string CopyForReference(Bundle& sources) {
  const std::map<std::string, std::string> originals = sources.files;
  std::string stem = "reference";
  const auto copy_of = [&](const std::string& name) {
    return name == kSourceName ? stem + ".cl" : absl::StrCat(stem, "-", name);
  };
  const auto clashes = [&](const auto& file) { return originals.contains(copy_of(file.first)); };
  while (std::ranges::any_of(originals, clashes)) stem += "_";
  for (const auto& [name, text] : originals) {
    std::vector<std::string> lines = absl::StrSplit(text, '\n');
    for (std::string& line : lines) {
      const std::optional<std::string_view> included = IncludedName(line);
      if (!included || !originals.contains(std::string(*included))) continue;
      line.replace(included->data() - line.data(), included->size(),
                   copy_of(std::string(*included)));
    }
    sources.files[copy_of(name)] = absl::StrJoin(lines, "\n");
  }
  return copy_of(kSourceName);
}

class ManifestWriter {
 public:
  ManifestWriter(const Kernel& kernel, const layer::Shape& shape,
                 const std::vector<CapturedLaunch>& launches, layer::SessionMode mode)
      : kernel_(kernel),
        shape_(shape),
        editable_(mode == layer::SessionMode::kRecord),
        datasets_(launches.size()) {
    std::ranges::transform(launches, std::back_inserter(launches_), JoinOverlaps);
  }

  absl::StatusOr<Bundle> Write(const std::vector<std::string>& frozen) {
    const layer::LaunchRecord& launch = launches_[0].record;
    HONE_RETURN_IF_ERROR(MovePointers(kernel_.record.name, launch, bundle_));
    if (launch.offset != layer::Extents{}) {
      bundle_.files[kSourceName].insert(0, OffsetMacros(launch.offset));
    }
    if (editable_) reference_name_ = CopyForReference(bundle_);
    const std::string& name = kernel_.record.name;
    // The suffix keeps a recording of "sgemm" from hiding the built-in workload.
    Line("name = ",
         TomlString(editable_ ? name.substr(0, 80) + "-recorded" : kernel_.WorkloadName(shape_)));
    Line("description = ", TomlString(absl::StrCat(name, " as a program launched it, on ",
                                                   ExtentsText(shape_.global), " work-items")));
    Line("captured = true  # Keeps it out of an export that does not name it.");
    if (!frozen.empty()) Line("# Note: ", FrozenNotice(frozen), ".");
    for (size_t k = 0; k < launch.arguments.size(); ++k) {
      HONE_ASSIGN_OR_RETURN(const std::string text, AddArgument(launch.arguments[k], k));
      arguments_.push_back(text);
    }
    if (!has_output_) return Invalid("it writes to no buffer, so nothing could be checked");
    AddDatasets();
    AddStrategies();
    bundle_.files[kManifestName] = ValidUtf8(manifest_);
    return std::move(bundle_);
  }

 private:
  // The entries of one dataset's tables.
  struct DatasetText {
    std::vector<std::string> files;
    std::vector<std::string> scalars;
  };

  void Line(const auto&... pieces) { absl::StrAppend(&manifest_, pieces..., "\n"); }

  absl::StatusOr<std::string> AddValue(const layer::ArgumentRecord& argument, size_t position) {
    const std::string struct_name = StructName(position);
    std::vector<layer::ArgumentRecord> values;
    values.reserve(launches_.size());
    for (const CapturedLaunch& launch : launches_)
      values.push_back(launch.record.arguments[position]);
    const VariableText variable = WriteVariable(values, kernel_.code, struct_name);
    if (AreAllEqual(variable.values)) {
      HONE_ASSIGN_OR_RETURN(const ValueText text, WriteValue(argument, kernel_.code, struct_name));
      AddStruct(struct_name, text.members);
      return text.argument;
    }
    std::string name = NameOf(argument, position);
    AddStruct(struct_name, variable.members);
    Line("\n[scalars.", name, "]  # Each dataset gives its value.\ntype = \"", variable.type, "\"");
    for (size_t k = 0; k < datasets_.size(); ++k)
      datasets_[k].scalars.push_back(absl::StrCat(name, " = ", variable.values[k]));
    return name;
  }

  void AddStruct(const std::string& name, const std::string& members) {
    if (!members.empty()) Line("\n[structs.", name, "]\n", members);
  }

  // Gives the buffer one file or, if its contents differ between the launches, one in each dataset.
  absl::Status AddFile(const std::string& name, const layer::ArgumentRecord& argument,
                       size_t position, const Element& element, const std::vector<int64_t>& shape) {
    std::vector<std::string> files;
    for (const CapturedLaunch& launch : launches_) {
      HONE_ASSIGN_OR_RETURN(const std::string bytes, launch.read(position));
      if (bytes.size() != argument.size_bytes) return Invalid("buffer ", name, " was cut short");
      files.push_back(absl::StrCat(NpyHeader(element, shape), bytes));
    }
    if (AreAllEqual(files)) {
      bundle_.files[name + ".npy"] = std::move(files[0]);
      Line("file = \"", name, ".npy\"");
      return absl::OkStatus();
    }
    for (size_t k = 0; k < files.size(); ++k) {
      const std::string path = absl::StrCat(name, k == 0 ? "" : absl::StrCat("-", k + 1), ".npy");
      bundle_.files[path] = std::move(files[k]);
      datasets_[k].files.push_back(absl::StrCat(name, " = \"", path, "\""));
    }
    return absl::OkStatus();
  }

  void AddDatasets() {
    for (int number = 1; const auto& [files, scalars] : datasets_) {
      if (files.empty() && scalars.empty()) return;
      Line("\n[datasets.launch_", number++, "]");
      if (!files.empty()) Line("files = { ", absl::StrJoin(files, ", "), " }");
      if (!scalars.empty()) Line("scalars = { ", absl::StrJoin(scalars, ", "), " }");
    }
  }

  absl::StatusOr<std::string> AddImage(const std::string& name,
                                       const layer::ArgumentRecord& argument, size_t position) {
    const layer::ImageRecord& image = argument.image;
    HONE_ASSIGN_OR_RETURN(const Element element, FindElement(image.element.data()));
    std::vector<int64_t> shape;
    auto channel_count = static_cast<int64_t>(argument.size_bytes / element.size_bytes);
    for (const uint64_t extent : image.extents) {
      if (extent > 0) channel_count /= *shape.insert(shape.begin(), static_cast<int64_t>(extent));
    }
    Line("\n[buffers.", name, "]\ntype = \"", element.name, "\"\nshape = [",
         absl::StrJoin(shape, ", "), "]");
    Line("image = \"", image.channels.data(), "\"",
         image.is_normalized ? "\nnormalized = true" : "",
         image.is_on_buffer ? "\non_buffer = true" : "");
    if (argument.overwritten) {
      Line("role = \"out\"\npartial = true");
    } else {
      Line("role = \"", argument.read_only ? "in" : "inout", "\"");
      if (channel_count > 1) shape.push_back(channel_count);
      HONE_RETURN_IF_ERROR(AddFile(name, argument, position, element, shape));
    }
    if (argument.read_only) return name;
    has_output_ = true;
    if (element.is_float() && !editable_) Line("atol = 0\nrtol = 0");
    return name;
  }

  absl::StatusOr<std::string> AddArgument(const layer::ArgumentRecord& argument, size_t position) {
    if (argument.kind == Kind::kScalar) return AddValue(argument, position);
    if (argument.kind == Kind::kNull) return "null";
    if (argument.kind == Kind::kSampler) return absl::StrCat("sampler(", argument.value, ")");
    if (argument.kind == Kind::kRepeat) return arguments_.at(argument.first_position);
    if (argument.kind == Kind::kLocal) return absl::StrCat("local(", argument.size_bytes, ")");
    std::string name = NameOf(argument, position);
    if (argument.image.is_image()) return AddImage(name, argument, position);
    const Element element = BufferElement(argument, kernel_.code);
    const bool write_only = argument.overwritten;
    const bool is_output = write_only || !argument.read_only;
    has_output_ = has_output_ || is_output;
    const auto count = static_cast<int64_t>(argument.size_bytes / element.size_bytes);
    // Only a struct of bits can be passed as pointers to different types.
    const bool is_bits = argument.type.empty();
    const std::string type = is_bits ? StructName(position) : element.name;
    if (is_bits) AddStruct(type, BitsMember(element.size_bytes));
    Line("\n[buffers.", name, "]\ntype = \"", type, "\"\nshape = [", count, "]");
    // The role is never "out", since a kernel need not write all of a buffer.
    Line("role = \"", is_output ? "inout" : "in", "\"");
    if (write_only) {
      // The captured contents are often the previous launch's result, so doing nothing would pass.
      Line("fill = 0  # The kernel only writes it.");
    } else if (is_bits) {
      HONE_RETURN_IF_ERROR(AddFile(name, argument, position, ElementOf(v1::ELEMENT_TYPE_UCHAR),
                                   {count, element.size_bytes}));
    } else {
      HONE_RETURN_IF_ERROR(AddFile(name, argument, position, element, {count}));
    }
    if (is_output && element.is_float() && !editable_) Line("atol = 0\nrtol = 0");
    return name;
  }

  void AddSource(const std::string& options, const std::string& name = kSourceName) {
    Line("source = \"", name, "\"");
    if (!options.empty()) Line("options = ", TomlString(options));
  }

  // Adds the source with only the options that have not become parameters.
  void AddEditableSource() {
    AddSource(editable_ ? kernel_.options.without_parameters : kernel_.options.all);
  }

  void AddMacroParameters() {
    if (!editable_ || kernel_.options.parameters.empty()) return;
    Line("# The program's -D options. Add values to those that only change the speed.");
    for (const BuildOptions::Macro& macro : kernel_.options.parameters) {
      Line(macro.name, " = [", TomlMacro(macro.text), "]");
    }
  }

  void AddLaunch(const char* table, const std::string& local) {
    Line("[[", table, ".launches]]");
    Line("kernel = ", TomlString(kernel_.record.name));
    Line("global = ", TomlExtents(shape_.global));
    if (!local.empty()) Line("local = ", local);
    Line("args = [",
         absl::StrJoin(
             arguments_, ", ",
             [](std::string* line, const std::string& text) { *line += TomlString(text); }),
         "]");
  }

  void AddStrategies() {
    layer::Extents fixed = shape_.local;
    if (shape_.leaves_local()) {
      std::copy_n(kernel_.record.required_local.begin(), shape_.dimensions, fixed.begin());
    }
    const std::string local = fixed[0] != 0 ? TomlExtents(fixed) : "";
    Line("\n[reference]");
    AddSource(kernel_.options.all, reference_name_);
    AddLaunch("reference", local);

    Line("\n[[strategies]]\nname = \"as_launched\"");
    AddSource(kernel_.options.all);
    AddLaunch("strategies", local);
    if (local.empty()) return AddWorkGroupStrategy();
    if (!editable_ || kernel_.options.parameters.empty()) return;
    // The options get their own strategy, so that editing them leaves the default candidate alone.
    Line("\n[[strategies]]\nname = \"options\"");
    AddEditableSource();
    Line("[strategies.params]");
    AddMacroParameters();
    AddLaunch("strategies", local);
  }

  void AddWorkGroupStrategy() {
    const std::vector<std::string> names(kLocalNames.begin(),
                                         kLocalNames.begin() + shape_.dimensions);
    Line();
    if (const std::optional<std::string>& word = kernel_.code.group_word) {
      Line("# The kernel uses ", *word, ": a size that passes on this data may be wrong on other.");
    }
    Line("[[strategies]]\nname = \"work_groups\"");
    AddEditableSource();
    Line("constraints = [\"", absl::StrJoin(names, " * "), " <= ", kernel_.record.most_work_items,
         "\"]");
    Line("[strategies.params]");
    const std::vector<std::vector<uint64_t>> extents = kernel_.LocalExtents(shape_);
    for (size_t d = 0; d < names.size(); ++d) {
      Line(names[d], " = [", absl::StrJoin(extents[d], ", "), "]");
    }
    AddMacroParameters();
    AddLaunch("strategies", "[\"" + absl::StrJoin(names, "\", \"") + "\"]");
  }

  const Kernel& kernel_;
  const layer::Shape& shape_;
  const bool editable_;
  std::vector<CapturedLaunch> launches_;
  std::vector<DatasetText> datasets_;  // One for each launch.
  Bundle bundle_ = kernel_.sources;
  std::string reference_name_ = kSourceName;
  std::string manifest_;
  std::vector<std::string> arguments_;
  bool has_output_ = false;
};

}  // namespace

absl::StatusOr<Bundle> MakeWorkload(const Kernel& kernel, const layer::Shape& shape,
                                    const std::vector<CapturedLaunch>& launches,
                                    layer::SessionMode mode,
                                    const std::vector<std::string>& frozen) {
  HONE_RETURN_IF_ERROR(kernel.status);
  const std::string& refusal = launches.at(0).record.refusal;
  if (!refusal.empty()) return Invalid(ValidUtf8(refusal));
  return ManifestWriter(kernel, shape, launches, mode).Write(frozen);
}

}  // namespace hone::capture
