#include "client/capture/workload.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/capture/arguments.h"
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

class ManifestWriter {
 public:
  ManifestWriter(const Kernel& kernel, const layer::Shape& shape, layer::SessionMode mode)
      : kernel_(kernel), shape_(shape), editable_(mode == layer::SessionMode::kRecord) {}

  absl::StatusOr<Bundle> Write(const layer::LaunchRecord& launch, const ReadBuffer& read) {
    if (launch.offset != layer::Extents{}) {
      bundle_.files[kSourceName].insert(0, OffsetMacros(launch.offset));
    }
    const std::string& name = kernel_.record.name;
    // The suffix keeps a recording of "sgemm" from hiding the built-in workload.
    Line("name = ",
         TomlString(editable_ ? name.substr(0, 80) + "-recorded" : kernel_.WorkloadName(shape_)));
    Line("description = ", TomlString(absl::StrCat(name, " as a program launched it, on ",
                                                   ExtentsText(shape_.global), " work-items")));
    Line("captured = true  # Keeps it out of an export that does not name it.");
    for (size_t k = 0; k < launch.arguments.size(); ++k) {
      HONE_ASSIGN_OR_RETURN(const std::string text, AddArgument(launch.arguments[k], k, read));
      arguments_.push_back(text);
    }
    if (!has_output_) return Invalid("it writes to no buffer, so nothing could be checked");
    AddStrategies();
    bundle_.files[kManifestName] = ValidUtf8(manifest_);
    return std::move(bundle_);
  }

 private:
  void Line(const auto&... pieces) { absl::StrAppend(&manifest_, pieces..., "\n"); }

  absl::StatusOr<std::string> AddValue(const layer::ArgumentRecord& argument, size_t position) {
    const std::string struct_name = absl::StrCat("Argument", position + 1);
    HONE_ASSIGN_OR_RETURN(const ValueText text, WriteValue(argument, kernel_.code, struct_name));
    if (!text.members.empty()) Line("\n[structs.", struct_name, "]\n", text.members);
    return text.argument;
  }

  absl::Status AddFile(const std::string& name, const layer::ArgumentRecord& argument,
                       size_t position, const ReadBuffer& read, const Element& element,
                       const std::vector<int64_t>& shape) {
    HONE_ASSIGN_OR_RETURN(const std::string bytes, read(position));
    if (bytes.size() != argument.size_bytes) return Invalid("buffer ", name, " was cut short");
    bundle_.files[name + ".npy"] = absl::StrCat(NpyHeader(element, shape), bytes);
    Line("file = \"", name, ".npy\"");
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> AddImage(const std::string& name,
                                       const layer::ArgumentRecord& argument, size_t position,
                                       const ReadBuffer& read) {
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
         image.is_normalized ? "\nnormalized = true" : "");
    if (argument.read_only) {
      Line("role = \"in\"");
      if (channel_count > 1) shape.push_back(channel_count);
      HONE_RETURN_IF_ERROR(AddFile(name, argument, position, read, element, shape));
      return name;
    }
    has_output_ = true;
    Line("role = \"out\"\npartial = true");
    if (element.is_float() && !editable_) Line("atol = 0\nrtol = 0");
    return name;
  }

  absl::StatusOr<std::string> AddArgument(const layer::ArgumentRecord& argument, size_t position,
                                          const ReadBuffer& read) {
    if (argument.kind == Kind::kScalar) return AddValue(argument, position);
    if (argument.kind == Kind::kNull) return "null";
    if (argument.kind == Kind::kSampler) return absl::StrCat("sampler(", argument.value, ")");
    if (argument.kind == Kind::kRepeat) return arguments_.at(argument.first_position);
    if (argument.kind == Kind::kLocal) return absl::StrCat("local(", argument.size_bytes, ")");
    const bool usable = expr::IsName(argument.name) && argument.name != "null";
    std::string name = usable ? argument.name
                              : absl::StrCat(expr::IsIdentifier(argument.name) ? argument.name : "",
                                             "_", position + 1);
    if (argument.image.is_image()) return AddImage(name, argument, position, read);
    const Element element = BufferElement(argument, kernel_.code);
    const bool write_only = argument.overwritten;
    const bool is_output = write_only || !argument.read_only;
    has_output_ = has_output_ || is_output;
    Line("\n[buffers.", name, "]");
    Line("type = \"", element.name, "\"");
    Line("shape = [", argument.size_bytes / element.size_bytes, "]");
    // The role is never "out", since a kernel need not write all of a buffer.
    Line("role = \"", is_output ? "inout" : "in", "\"");
    if (write_only) {
      // The captured contents are often the previous launch's result, so doing nothing would pass.
      Line("fill = 0  # The kernel only writes it.");
    } else {
      const auto count = static_cast<int64_t>(argument.size_bytes / element.size_bytes);
      HONE_RETURN_IF_ERROR(AddFile(name, argument, position, read, element, {count}));
    }
    if (is_output && element.is_float() && !editable_) Line("atol = 0\nrtol = 0");
    return name;
  }

  void AddSource(const std::string& options) {
    Line("source = \"", kSourceName, "\"");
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
    AddSource(kernel_.options.all);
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
  Bundle bundle_ = kernel_.sources;
  std::string manifest_;
  std::vector<std::string> arguments_;
  bool has_output_ = false;
};

}  // namespace

absl::StatusOr<Bundle> MakeWorkload(const Kernel& kernel, const layer::Shape& shape,
                                    const layer::LaunchRecord& launch, const ReadBuffer& read,
                                    layer::SessionMode mode) {
  HONE_RETURN_IF_ERROR(kernel.status);
  if (!launch.refusal.empty()) return Invalid(ValidUtf8(launch.refusal));
  return ManifestWriter(kernel, shape, mode).Write(launch, read);
}

}  // namespace hone::capture
