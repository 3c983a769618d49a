// Translates Arguments and ReferenceArguments: the buffers, the scalars and the expected outputs.

#include <algorithm>
#include <array>
#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/exchange/t1_draft.h"
#include "core/exchange/toml.h"
#include "core/expr/lexer.h"
#include "core/expr/numbers.h"

namespace hone::t1 {
namespace {

struct DataType {
  const char* name;     // The name in T1.
  const char* element;  // The element type in OpenCL C.
  int element_bytes;
  bool is_float = false;
  int lanes = 1;
};

constexpr std::array<DataType, 13> kTypes = {{{"bool", "uchar", 1},
                                              {"int8", "char", 1},
                                              {"uint8", "uchar", 1},
                                              {"int16", "short", 2},
                                              {"uint16", "ushort", 2},
                                              {"int32", "int", 4},
                                              {"uint32", "uint", 4},
                                              {"int64", "long", 8},
                                              {"uint64", "ulong", 8},
                                              {"half", "half", 2, true},
                                              {"float", "float", 4, true},
                                              {"double", "double", 8, true},
                                              {"custom", "uchar", 1}}};

bool IsCustom(const DataType& type) { return type.name == kTypes.back().name; }

bool IsLargeUnsigned(const Json& value, const DataType& type) {
  return value.large_unsigned != 0 && type.name == std::string_view("uint64");
}

DataType ReadType(const Json& argument) {
  std::vector<std::string> names;
  std::vector<DataType> types;
  for (DataType type : kTypes) {
    for (; type.lanes <= (type.is_float ? 16 : 1); type.lanes *= 2) {
      names.push_back(type.lanes == 1 ? type.name : absl::StrCat(type.name, type.lanes));
      types.push_back(type);
    }
  }
  const std::string& name = argument.Require("Type").OneOf(names);
  const DataType type = types[std::ranges::find(names, name) - names.begin()];
  const Json* size = argument.Find("TypeSize");
  if (size != nullptr && !IsCustom(type) && size->Count() != type.element_bytes * type.lanes) {
    size->Refuse("TypeSize is ", size->Count(), " but a ", name, " has ",
                 type.element_bytes * type.lanes, " bytes");
  }
  return type;
}

std::string FillTypeOf(const Json& entry) {
  const Json* given = entry.Find("FillType");
  if (given == nullptr) return "Constant";
  const std::string& type =
      given->OneOf({"Constant", "Random", "Generator", "BinaryRaw", "Script", "BinaryHDF"});
  if (type == "Script" || type == "BinaryHDF") {
    given->Refuse("the FillType ", type, " is not supported; save the data for BinaryRaw");
  }
  return type;
}

// Returns the argument's Size times `factor`. In a Size, a parameter stands for its list of values.
int64_t ReadSize(const Json& argument, const Json& kernel, int factor, const ManifestDraft& draft) {
  std::vector<std::string> names = draft.names;
  expr::List values = draft.lists;
  if (const Json* problem = kernel.Find("ProblemSize")) {
    expr::List extents;
    for (const Json& extent : problem->items) extents.push_back(extent.scalar);
    names.emplace_back("ProblemSize");
    values.push_back(extents.empty() ? problem->scalar : expr::Value(std::move(extents)));
  }
  const Json& size = argument.Require("Size");
  const expr::Value value = Evaluate(size, names, values);
  int64_t count = value.is_int() ? value.as_int() : 0;
  if ((value.is_float() && !expr::Truncate(value.as_double(), count)) || count < 1 ||
      __builtin_mul_overflow(count, factor, &count)) {
    size.Refuse("Size is ", value.is_number() ? value.Text() : value.KindName(),
                " but must be a positive number of elements");
  }
  return count;
}

struct VectorArgument {
  const Json* argument;
  std::string name;
  DataType type;
  int64_t count = 0;
  bool is_output = false;
  bool is_random = false;
  ManifestPiece contents;
  const Json* reference = nullptr;
};

// Reads the bytes and the count of a BinaryRaw entry, or the fill of a Constant or a Generator.
T1Array ReadContents(const Json& entry, const VectorArgument& buffer, const ManifestDraft& draft) {
  const std::string fill_type = FillTypeOf(entry);
  const Json& source = entry.Require(fill_type == "Constant" ? "FillValue" : "DataSource");
  T1Array array{.where = draft.Where(source), .type = buffer.type.element, .count = buffer.count};
  if (fill_type == "Constant") {
    array.fill = IsLargeUnsigned(source, buffer.type)
                     ? absl::StrCat("-1 - ", ~source.large_unsigned)
                     : source.Number().Text();
  }
  if (fill_type == "Generator") array.fill = ParseExpression(source, {"i"}).text();
  if (fill_type != "BinaryRaw") return array;
  const absl::StatusOr<const std::string*> bytes = draft.read(source.String(), T1FileKind::kData);
  if (!bytes.ok()) source.Refuse(bytes.status().message());
  array.bytes = *bytes;
  const int64_t length = std::ssize(*array.bytes);
  const int item_bytes = buffer.type.element_bytes * buffer.type.lanes;
  if (length == 0 || length % item_bytes != 0) {
    source.Refuse(source.String(), " has ", length, " bytes, which is not a positive multiple of ",
                  "its type's ", item_bytes);
  }
  array.count = length / buffer.type.element_bytes;
  return array;
}

void ReadRandom(const Json& argument, VectorArgument& buffer, ManifestDraft& draft) {
  buffer.is_random = true;
  if (draft.kernel_tuner && buffer.type.is_float) {
    buffer.contents = {argument.line, "fill = \"normal(0, 1)\""};
  } else {
    const Json& top = argument.Require("FillValue");
    buffer.contents = {top.line, "fill = \"uniform(0, " + top.Number().Text() + ")\""};
  }
  if (const Json* seed = argument.Find("RandomSeed")) {
    draft.Note(*seed, "RandomSeed is ignored; random inputs follow `hone tune --seed`");
  }
}

// Whether the argument or its reference is filled with a uint64 that is too large for an
// expression.
bool HasLargeUnsignedFill(const Json& argument, const DataType& type, const Json& kernel) {
  const auto has_one = [&](const Json& entry) {
    const Json* value = entry.Find("FillValue");
    return value != nullptr && IsLargeUnsigned(*value, type) && FillTypeOf(entry) == "Constant";
  };
  const Json* name = argument.Find("Name");
  return has_one(argument) ||
         std::ranges::any_of(ItemsOf(kernel, "ReferenceArguments"), [&](const Json& entry) {
           return name != nullptr && has_one(entry) &&
                  entry.Require("TargetName").String() == name->String();
         });
}

VectorArgument ReadBuffer(const Json& argument, const Json& kernel, std::string name,
                          ManifestDraft& draft) {
  VectorArgument buffer{.argument = &argument, .name = std::move(name), .type = ReadType(argument)};
  // A long can hold the same bits, and integers are compared exactly.
  if (HasLargeUnsignedFill(argument, buffer.type, kernel)) buffer.type.element = "long";
  const Json* access = argument.Find("AccessType");
  const std::string mode =
      access != nullptr ? access->OneOf({"ReadOnly", "WriteOnly", "ReadWrite"}) : "ReadWrite";
  const Json* output = argument.Find("Output");
  buffer.is_output = mode != "ReadOnly" || (output != nullptr && output->Number().Truth());
  const std::string fill_type = FillTypeOf(argument);
  if (IsCustom(buffer.type) && fill_type != "BinaryRaw") {
    argument.Require("Type").Refuse("the Type custom needs the FillType BinaryRaw");
  }
  if (!argument.Find("Size") && argument.Require("MemoryType").String() == "Symbol") {
    buffer.count = buffer.type.lanes;
  } else if (fill_type != "BinaryRaw") {
    buffer.count = ReadSize(argument, kernel, buffer.type.lanes, draft);
  }
  if (!draft.kernel_tuner && (fill_type == "Constant" || fill_type == "Random") &&
      argument.Require("Type").String() != "float") {
    draft.Note(argument, "Constant and Random data have their Type here; KTT makes them floats");
  }
  if (fill_type == "Random") {
    ReadRandom(argument, buffer, draft);
  } else if (fill_type == "Constant" && mode == "WriteOnly" && !argument.Find("FillValue")) {
    buffer.contents = {argument.line, "fill = \"0\""};
  } else if (T1Array array = ReadContents(argument, buffer, draft); array.bytes == nullptr) {
    const Json& source = argument.Require(fill_type == "Constant" ? "FillValue" : "DataSource");
    buffer.contents = {source.line, "fill = " + TomlString(array.fill)};
  } else {
    array.path = buffer.name + ".npy";
    buffer.count = array.count;
    buffer.contents = {argument.line, "file = " + TomlString(array.path)};
    draft.result.arrays.push_back(std::move(array));
  }
  return buffer;
}

// A kernel can only read it, and a symbol without a Size holds one value.
VectorArgument ReadSymbol(const Json& argument, const Json& kernel, std::string name,
                          ManifestDraft& draft) {
  VectorArgument buffer = ReadBuffer(argument, kernel, std::move(name), draft);
  buffer.is_output = false;
  return buffer;
}

std::string SymbolText(const Json& argument, const VectorArgument& buffer) {
  return absl::StrCat("symbol(", argument.Require("Name").String(), ", ", buffer.name, ")");
}

// A custom type is known only by its bytes, so it becomes a struct of those.
std::string ReadCustomScalar(const Json& argument, const std::string& name, ManifestDraft& draft) {
  if (FillTypeOf(argument) != "BinaryRaw")
    argument.Refuse("the Type custom needs the FillType BinaryRaw");
  const T1Array array = ReadContents(argument, {.type = kTypes.back()}, draft);
  draft.buffers.push_back({argument.line, absl::StrCat("[structs.", name, "]")});
  draft.buffers.push_back({argument.line, absl::StrCat("bytes = \"uchar[", array.count, "]\"")});
  const auto as_number = [](std::string* out, char byte) {
    absl::StrAppend(out, static_cast<uint8_t>(byte));
  };
  return absl::StrCat(name, "(", absl::StrJoin(*array.bytes, ",", as_number), ")");
}

// `name` is for what the manifest must declare: a scalar that the caller gives, or a struct.
std::string ReadScalar(const Json& argument, const Json& kernel, const std::string& name,
                       ManifestDraft& draft) {
  const DataType type = ReadType(argument);
  if (IsCustom(type)) return ReadCustomScalar(argument, name, draft);
  const std::string type_name =
      type.lanes > 1 ? absl::StrCat("cl_", type.element, type.lanes) : type.element;
  if (FillTypeOf(argument) == "Random" && ItemsOf(kernel, "ReferenceArguments").empty()) {
    VectorArgument drawn{.type = type};
    ReadRandom(argument, drawn, draft);
    draft.buffers.push_back({argument.line, absl::StrCat("[scalars.", name, "]")});
    draft.buffers.push_back({argument.line, "type = " + TomlString(type_name)});
    draft.buffers.push_back(drawn.contents);
    return name;
  }
  if (FillTypeOf(argument) != "Constant") {
    argument.Refuse(
        "a Scalar must have the FillType Constant, or Random if there are no ReferenceArguments");
  }
  const Json& value = argument.Require("FillValue");
  if (IsLargeUnsigned(value, type)) return absl::StrCat("ulong(", value.large_unsigned, ")");
  return absl::StrCat(type_name, "(", value.Number().Text(), ")");
}

// Returns a name that is not `taken`, and adds it to those: the argument's Name if that is usable,
// or else one from its position.
std::string NameOf(const Json& argument, std::set<std::string>& taken, size_t position) {
  const Json* given = argument.Find("Name");
  std::string name = given != nullptr && expr::IsName(given->String())
                         ? given->String()
                         : absl::StrCat("arg", position);
  while (!taken.insert(name).second) name += "_";
  return name;
}

void ReadReference(const Json& entry, std::vector<VectorArgument>& buffers, ManifestDraft& draft) {
  draft.NoteUnknownKeys(entry, {"Name", "TargetName", "FillType", "FillValue", "DataSource",
                                "RandomSeed", "ValidationMethod", "ValidationThreshold"});
  const Json& target = entry.Require("TargetName");
  const auto is_target = [&](const VectorArgument& buffer) {
    const Json* name = buffer.argument->Find("Name");
    return name != nullptr && name->String() == target.String();
  };
  if (std::ranges::count_if(buffers, is_target) != 1) {
    target.Refuse("exactly one Vector argument must be named \"", target.String(), "\"");
  }
  VectorArgument& buffer = *std::ranges::find_if(buffers, is_target);
  if (buffer.reference != nullptr) target.Refuse(target.String(), " has a reference already");
  if (FillTypeOf(entry) == "Random") {
    entry.Refuse("a reference cannot be Random, since Hone does not draw KTT's numbers");
  }
  T1Array array = ReadContents(entry, buffer, draft);
  if (array.count != buffer.count) {
    entry.Refuse("the reference has ", array.count, " elements but ", target.String(), " has ",
                 buffer.count);
  }
  array.path = buffer.name + ".expected.npy";
  draft.result.arrays.push_back(std::move(array));
  buffer.reference = &entry;
  buffer.is_output = true;
}

// Returns the manifest's lines for a reference's tolerance.
std::vector<std::string> ToleranceOf(const Json& entry, ManifestDraft& draft) {
  const Json* given = entry.Find("ValidationThreshold");
  const std::string threshold = given != nullptr ? given->Number().Text() : "1e-4";
  if (threshold.starts_with('-')) entry.Refuse("ValidationThreshold must not be negative");
  if (const Json* method = entry.Find("ValidationMethod")) {
    method->OneOf({"AbsoluteDifference", "SideBySideComparison", "SideBySideRelativeComparison"});
    if (method->String() == "SideBySideRelativeComparison") {
      return {"atol = 1e-4", "rtol = " + threshold};
    }
    if (method->String() == "AbsoluteDifference") {
      draft.Note(*method, "AbsoluteDifference bounds each element's error here, not their sum");
    }
  }
  return {"atol = " + threshold, "rtol = 0"};
}

void WriteBuffer(const VectorArgument& buffer, const std::vector<Json>& references,
                 ManifestDraft& draft) {
  const auto add = [&](const Json& at, std::string text) {
    draft.buffers.push_back({at.line, std::move(text)});
  };
  const Json& argument = *buffer.argument;
  add(argument, "");
  add(argument, "[buffers." + buffer.name + "]");
  add(argument, "type = " + TomlString(buffer.type.element));
  add(argument, absl::StrCat("shape = [", buffer.count, "]"));
  // Even a WriteOnly argument has initial contents, and real kernels add to them.
  add(argument, buffer.is_output ? "role = \"inout\"" : "role = \"in\"");
  draft.buffers.push_back(buffer.contents);
  if (references.empty()) return;
  if (buffer.is_random) {
    draft.Note(argument, "Random inputs differ from KTT's, so no reference may depend on them");
  }
  if (buffer.reference == nullptr) {
    if (!buffer.is_output) return;
    return draft.Note(argument, buffer.name, " has no reference, so the candidates must agree ",
                      "on it; if it is only read, give it the AccessType ReadOnly");
  }
  add(*buffer.reference, "expected = " + TomlString(buffer.name + ".expected.npy"));
  if (!buffer.type.is_float) {
    const Json* threshold = buffer.reference->Find("ValidationThreshold");
    if (threshold == nullptr) return;
    return draft.Note(*threshold, "ValidationThreshold applies only to floating-point types, so ",
                      buffer.name, " must match exactly");
  }
  const std::vector<std::string> tolerance = ToleranceOf(references.back(), draft);
  if (tolerance != ToleranceOf(*buffer.reference, draft)) {
    draft.Note(references.back(), "as in KTT, the last reference's tolerance applies to all");
  }
  for (const std::string& text : tolerance) add(references.back(), text);
}

// Whether `name` is one of the kernel's parameters, in a source that declares no constant memory.
bool IsOnlyAParameter(const std::string& name, const Json& kernel, const std::string& source) {
  const size_t start = source.rfind(kernel.Require("KernelName").String());
  if (start == std::string::npos || absl::StrContains(source, "__constant__")) return false;
  const std::string head = source.substr(start, source.find('{', start) - start);
  const std::vector<absl::string_view> words =
      absl::StrSplit(head, absl::ByAnyChar(" \t\r\n*,()["));
  return std::ranges::count(words, name) > 0;
}

}  // namespace

void ReadArguments(const Json& kernel, const std::string& source, ManifestDraft& draft) {
  std::vector<VectorArgument> buffers;
  std::set<std::string> names;
  for (const Json& argument : ItemsOf(kernel, "Arguments")) {
    draft.NoteUnknownKeys(
        argument, {"Name", "Type", "MemoryType", "Size", "TypeSize", "AccessType", "FillType",
                   "FillValue", "DataSource", "RandomSeed", "MemType", "Output"});
    const Json& memory = argument.Require("MemoryType");
    std::string text;
    if (memory.OneOf({"Scalar", "Vector", "Local", "Symbol"}) == "Symbol") {
      if (!draft.is_cuda) memory.Refuse("OpenCL has no Symbol memory; pass the data as a Vector");
      buffers.push_back(
          ReadSymbol(argument, kernel, NameOf(argument, names, draft.arguments.size()), draft));
      text = SymbolText(argument, buffers.back());
    } else if (memory.String() == "Scalar") {
      // Only a scalar that the manifest declares takes a name.
      const bool is_declared = FillTypeOf(argument) != "Constant";
      text = ReadScalar(argument, kernel,
                        is_declared ? NameOf(argument, names, draft.arguments.size()) : "", draft);
    } else if (memory.String() == "Local") {
      const DataType type = ReadType(argument);
      if (IsCustom(type)) argument.Refuse("give Local memory a Type of known size, such as uint8");
      text = absl::StrCat("local(",
                          ReadSize(argument, kernel, type.element_bytes * type.lanes, draft), ")");
    } else {
      text = NameOf(argument, names, draft.arguments.size());
      buffers.push_back(ReadBuffer(argument, kernel, text, draft));
      // Kernel Tuner copies such an argument to the symbol of its name, and passes it as well.
      if (const Json* type = argument.Find("MemType");
          draft.is_cuda && type != nullptr && type->String() == "Constant") {
        if (IsOnlyAParameter(argument.Require("Name").String(), kernel, source)) {
          draft.Note(*type, "MemType is ignored, since the source has no such __constant__");
        } else {
          draft.arguments.push_back({argument.line, SymbolText(argument, buffers.back())});
        }
      }
    }
    draft.arguments.push_back({argument.line, text});
  }
  const std::vector<Json>& references = ItemsOf(kernel, "ReferenceArguments");
  for (const Json& entry : references) ReadReference(entry, buffers, draft);
  if (std::ranges::none_of(buffers, &VectorArgument::is_output)) {
    kernel.Refuse("no Vector in Arguments is WriteOnly or ReadWrite, so nothing can be checked");
  }
  for (const VectorArgument& buffer : buffers) WriteBuffer(buffer, references, draft);
}

}  // namespace hone::t1
