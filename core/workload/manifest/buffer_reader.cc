#include "core/workload/manifest/buffer_reader.h"

#include <algorithm>

#include "core/base/digest.h"
#include "core/base/spelling.h"
#include "core/exchange/toml.h"
#include "core/workload/data/image_format.h"
#include "core/workload/manifest/argument_reader.h"
#include "core/workload/planning/planner.h"

namespace hone {
namespace {

// Gives the spec this type, and the extent that covers one vector or struct.
void SetType(const TomlEntry& table, const DataType& type, BufferSpec& spec) {
  spec.type = type.is_struct() ? v1::ELEMENT_TYPE_UCHAR : type.record.fields(0).type();
  if (type.is_scalar()) return;
  *spec.traits.mutable_record() = type.record;
  const int64_t extent = type.record.size_bytes() / ElementOf(spec.type).size_bytes;
  spec.shape.push_back(table.ParseText(absl::StrCat(extent), {}));
}

DataType ReadDataType(const TomlEntry& table, const Workload& workload) {
  const TomlEntry type = table.Require("type");
  return OrThrow(At(type.where(), FindType(type.String(), workload.structs)));
}

v1::Record RecordOf(const BufferSpec& spec) {
  v1::Buffer layout = spec.traits;
  layout.set_type(spec.type);
  return hone::RecordOf(layout);
}

void ReadStructs(const TomlEntry& table, Workload& workload) {
  for (const TomlEntry& definition : table.Members()) {
    CheckIdentifier(definition);
    if (FindType(definition.key(), workload.structs).ok() || definition.key() == "local" ||
        definition.key() == "sampler" || definition.key() == "offset") {
      definition.Refuse(definition.key(), " means something else already; rename the struct");
    }
    DataType type;
    type.record.set_name(definition.key());
    for (const TomlEntry& member : definition.Members()) {
      CheckIdentifier(member);
      OrThrow(At(member.where(), AddMember(member.key(), member.String(), workload.structs, type)));
    }
    if (type.record.fields().empty())
      definition.Refuse("struct ", definition.key(), " has no fields");
    workload.structs.push_back(std::move(type));
  }
}

// Gives the entry that fills each field. A struct may have a table, with an entry for each member.
std::vector<TomlEntry> FillEntries(const TomlEntry& fill, const BufferSpec& spec) {
  const v1::Record record = RecordOf(spec);
  if (!HoldsStructs(spec.traits) || !fill.is_table()) {
    return {static_cast<size_t>(record.fields_size()), fill};
  }
  std::vector<std::string> members;
  for (const v1::Field& field : record.fields()) {
    members.push_back(field.name().substr(0, field.name().find_first_of(".[")));
  }
  fill.ExpectKeys(members);
  std::vector<TomlEntry> entries;
  entries.reserve(members.size());
  for (const std::string& member : members) entries.push_back(fill.Require(member));
  return entries;
}

Formula ParseFill(const TomlEntry& entry, const std::string& text, std::vector<std::string> names) {
  names.emplace_back("i");
  return entry.ParseText(text, names, expr::Expression::Randomness::kAllowed);
}

v1::BufferRole ReadRole(const TomlEntry& table) {
  const TomlEntry entry = table.Require("role");
  const std::string role = entry.String();
  if (role == "in") return v1::BUFFER_ROLE_IN;
  if (role == "out") return v1::BUFFER_ROLE_OUT;
  if (role == "inout") return v1::BUFFER_ROLE_INOUT;
  entry.Refuse("unknown role \"", role, "\"", Suggestion(role, {"in", "out", "inout"}));
}

void ReadImage(const TomlEntry& table, const TomlEntry& entry, BufferSpec& buffer) {
  if (!entry.is_string() && !entry.Bool()) return;
  const int lanes = RecordOf(buffer).fields(0).count();
  const std::vector<std::string>& known = ChannelOrders();
  const std::string channels = entry.is_string() ? entry.String() : known[std::min(lanes - 1, 2)];
  if (std::ranges::count(known, channels) == 0) {
    entry.Refuse("unknown channels \"", channels, "\"", Suggestion(channels, known));
  }
  const int channel_count = channels.size() > 4 ? 1 : static_cast<int>(channels.size());
  const Element& element = ElementOf(buffer.type);
  if (HoldsStructs(buffer.traits) || element.size_bytes == 8 ||
      (lanes != 1 && lanes != channel_count)) {
    entry.Refuse("the type of an image with the channels ", channels,
                 " is a scalar of up to 32 bits",
                 channel_count > 1 ? absl::StrCat(", or a vector of ", channel_count) : "");
  }
  const size_t dimensions = buffer.shape.size() - (lanes > 1 ? 1 : 0);
  if (dimensions < 1 || dimensions > 3) {
    entry.Refuse("an image's shape has one to three extents, without the channels");
  }
  if (lanes != channel_count) {
    SetType(table, OrThrow(FindType(absl::StrCat("cl_", element.name, channel_count), {})), buffer);
  }
  buffer.traits.mutable_image()->set_channels(channels);
}

void ReadTraits(const TomlEntry& table, BufferSpec& buffer) {
  const auto is_set = [&](const char* key) {
    const std::optional<TomlEntry> entry = table.Find(key);
    return entry && entry->Bool();
  };
  const std::string subject = "buffer " + buffer.name;
  v1::Buffer& traits = buffer.traits;
  traits.set_constant(is_set("constant"));
  traits.set_takes_offset(is_set("offset"));
  // An `inout` buffer is held to what the reference leaves in it anyway.
  traits.set_partial(is_set("partial") && buffer.role == v1::BUFFER_ROLE_OUT);
  if (const std::optional<TomlEntry> image = table.Find("image")) ReadImage(table, *image, buffer);
  if (is_set("normalized")) {
    if (!traits.has_image() || ElementOf(buffer.type).is_float() ||
        ElementOf(buffer.type).size_bytes > 2) {
      table.Refuse("only an image of 8-bit or 16-bit integers can be normalized");
    }
    traits.mutable_image()->set_normalized(true);
  }
  if (is_set("on_buffer")) {
    if (!traits.has_image() || buffer.shape.size() != (traits.has_record() ? 2 : 1))
      table.Refuse("only an image of one dimension can be on_buffer");
    traits.mutable_image()->set_on_buffer(true);
  }
  if (const std::optional<TomlEntry> order = table.Find("order")) {
    if (order->String() != "any" && order->String() != "fixed")
      order->Refuse(R"(order is "any" or "fixed")");
    buffer.any_order = order->String() == "any";
  }
  if (traits.constant() && buffer.role != v1::BUFFER_ROLE_IN) {
    table.Refuse(subject, " is written, so it cannot be constant");
  }
  if (traits.takes_offset() && traits.has_image())
    table.Refuse(subject, " is an image, so it has no offset");
  if (!buffer.is_output() && (is_set("partial") || buffer.any_order || table.Find("valid"))) {
    table.Refuse(subject, " is not an output, so it takes no valid, order or partial");
  }
  if ((buffer.any_order || table.Find("valid")) &&
      buffer.shape.size() == (traits.has_record() ? 1 : 0)) {
    table.Refuse(subject, " has no extent for valid or order to apply to");
  }
  if (traits.partial() && buffer.any_order && !table.Find("valid")) {
    table.Refuse(subject, " is written in part and in any order, so it needs valid");
  }
}

// Reads files, and keeps their bytes together within the limit.
class DataFileReader {
 public:
  explicit DataFileReader(Files& files) : files_(files) {}

  std::optional<DataFile> Read(const std::optional<TomlEntry>& entry, const BufferSpec& buffer) {
    if (!entry) return std::nullopt;
    const std::string path = entry->String();
    const auto file =
        files_.Share(OrThrow(At(entry->where(), files_.Read(path, kMaxWorkloadBytes))));
    NpyArray array =
        OrThrow(At(absl::StrCat(entry->where(), ": ", path),
                   HoldsStructs(buffer.traits) ? ParseNpy(file, buffer.traits.record())
                                               : ParseNpy(file, ElementOf(buffer.type))));
    total_bytes_ += std::ssize(array.bytes);  // Each use of a file has its own copy.
    OrThrow(At(entry->where(), CheckBundleSize(0, total_bytes_)));
    return DataFile{.path = path, .digest = Digest(array.bytes), .array = std::move(array)};
  }

 private:
  Files& files_;
  int64_t total_bytes_ = 0;
};

void CheckRole(const TomlEntry& table, const BufferSpec& buffer, bool has_other_data) {
  const int sources = (buffer.fills.empty() ? 0 : 1) + (buffer.file ? 1 : 0);
  const std::string subject = "buffer " + buffer.name;
  if (buffer.is_input() && (sources > 1 || (sources == 0 && !has_other_data))) {
    table.Refuse(subject + " is an input, so it needs either fill or file");
  }
  if (!buffer.is_input() && sources != 0) {
    table.Refuse(subject + " has initial contents, so its role must be \"inout\"");
  }
  if (!buffer.is_output() && (buffer.expected || buffer.atol || buffer.rtol)) {
    table.Refuse(subject + " is not an output, so it takes no expected, atol or rtol");
  }
  const auto is_float = [](const v1::Field& field) { return ElementOf(field.type()).is_float(); };
  if (const v1::Record record = RecordOf(buffer);
      std::ranges::none_of(record.fields(), is_float) && (buffer.atol || buffer.rtol)) {
    table.Refuse(subject + " holds integers, which match exactly: remove atol and rtol");
  }
  if (buffer.expected && (buffer.traits.partial() || has_other_data)) {
    table.Refuse(subject, " cannot have expected data ",
                 has_other_data ? "beside datasets or a caller" : "and be partial",
                 "; give it a [reference]");
  }
}

BufferSpec ReadBuffer(const TomlEntry& table, const Workload& workload, DataFileReader& data) {
  table.ExpectKeys({"type", "shape", "role", "fill", "file", "expected", "atol", "rtol", "constant",
                    "offset", "valid", "order", "partial", "image", "normalized", "on_buffer"});
  const std::vector<std::string> names = FixedNames(workload.default_sizes);
  BufferSpec buffer = ReadLayout(table, names, workload);
  buffer.role = ReadRole(table);
  ReadTraits(table, buffer);
  buffer.atol = table.ParseIfPresent("atol", names);
  buffer.rtol = table.ParseIfPresent("rtol", names);
  if (const std::optional<TomlEntry> fill = table.Find("fill")) {
    for (const TomlEntry& entry : FillEntries(*fill, buffer)) {
      buffer.fills.push_back(ParseFill(entry, entry.Literal().Text(), names));
    }
  }
  buffer.file = data.Read(table.Find("file"), buffer);
  buffer.expected = data.Read(table.Find("expected"), buffer);
  return buffer;
}

void ReadBuffers(const TomlEntry& table, bool has_other_data, Workload& workload,
                 DataFileReader& data) {
  const std::vector<TomlEntry> members = table.Members();
  for (const TomlEntry& member : members) {
    workload.buffers.push_back(ReadBuffer(member, workload, data));
    CheckRole(member, workload.buffers.back(), has_other_data);
  }
  if (std::ranges::none_of(workload.buffers, &BufferSpec::is_output)) {
    table.Refuse("no buffer has the role \"out\" or \"inout\", so nothing can be checked");
  }
  std::vector<BufferSpec> counts;
  for (size_t k = 0; k < members.size(); ++k) {
    if (!members[k].Find("valid")) counts.push_back(workload.buffers[k]);
  }
  for (size_t k = 0; k < members.size(); ++k) {
    const std::optional<TomlEntry> valid = members[k].Find("valid");
    if (!valid) continue;
    workload.buffers[k].valid = ReadCount(*valid, FixedNames(workload.default_sizes), counts);
    if (workload.buffers[k].valid) continue;
    valid->Refuse("valid names an element of another buffer, as in \"count[0]\"");
  }
}

// A kernel could ignore a scalar that every check gave the same value, so a fixed float is varied.
// One that the datasets give has no fill yet.
BufferSpec ReadScalar(const TomlEntry& table, const Workload& workload, bool has_datasets) {
  table.ExpectKeys({"type", "fill"});
  CheckIdentifier(table);
  const std::vector<std::string> names = FixedNames(workload.default_sizes);
  if (std::ranges::count(workload.buffers, table.key(), &BufferSpec::name) > 0 ||
      workload.default_sizes.contains(table.key())) {
    table.Refuse(table.key(), " is already the name of a buffer or a size");
  }
  if (std::ranges::any_of(workload.buffers,
                          [](const auto& spec) { return spec.expected.has_value(); })) {
    table.Refuse("checks draw scalar ", table.key(), " anew, so no expected data can be right; ",
                 "give the workload a [reference]");
  }
  BufferSpec scalar{.name = table.key(), .where = table.where(), .role = v1::BUFFER_ROLE_IN};
  SetType(table, ReadDataType(table, workload), scalar);
  if (has_datasets && !table.Find("fill")) return scalar;
  const v1::Record record = RecordOf(scalar);
  const TomlEntry fill = table.Require("fill");
  const auto refuse = [&](const TomlEntry& entry, const std::string& what) {
    entry.Refuse("a kernel that ignores scalar ", what, " would pass with this fill; write ",
                 "randint(low, high), or make it a size");
  };
  bool varies_a_float = false;
  for (int k = 0; const TomlEntry& entry : FillEntries(fill, scalar)) {
    const v1::Field& field = record.fields(k++);
    const std::string text = entry.Literal().Text();
    scalar.fills.push_back(scalar.stated_fills.emplace_back(ParseFill(entry, text, names)));
    if (BufferSpec{.fills = {scalar.fills.back()}}.has_random_fill()) continue;
    if (ElementOf(field.type()).is_float()) {
      scalar.fills.back() =
          ParseFill(entry, absl::StrCat("((", text, ") or 1) * uniform(0.5, 1)"), names);
      varies_a_float = true;
    } else if (!field.name().empty() && scalar.fills.back().expression.Slots().empty()) {
      refuse(entry,
             absl::StrCat(scalar.name, ".", field.name()));  // A member may follow the sizes.
    }
  }
  if (!scalar.has_random_fill()) refuse(fill, scalar.name);
  if (!varies_a_float) scalar.stated_fills.clear();
  return scalar;
}

std::vector<std::optional<Formula>> ReadDatasetScalars(const TomlEntry& table,
                                                       const Workload& workload) {
  const std::optional<TomlEntry> given = table.Find("scalars");
  if (given) given->ExpectKeys(NamesOf(workload.scalars));
  std::vector<std::optional<Formula>> values;
  for (const BufferSpec& scalar : workload.scalars) {
    std::optional<Formula>& value = values.emplace_back();
    const std::optional<TomlEntry> entry = given ? given->Find(scalar.name) : std::nullopt;
    if (!entry && scalar.fills.empty()) {
      table.Refuse("dataset ", table.key(), " has no value for scalar ", scalar.name,
                   ", which has no fill");
    }
    if (!entry) continue;
    if (!scalar.fills.empty()) {
      entry->Refuse("checks draw scalar ", scalar.name, " from its fill; remove one of the two");
    }
    value = ParseFill(*entry, entry->Literal().Text(), FixedNames(workload.default_sizes));
    if (BufferSpec{.fills = {*value}}.has_random_fill())
      entry->Refuse("a dataset's value cannot be random; give scalar ", scalar.name, " a fill");
  }
  return values;
}

// The first dataset's value of a scalar also serves at sizes that no dataset fits.
void AdoptDatasetScalars(const TomlEntry& table, Workload& workload) {
  for (size_t k = 0; k < workload.scalars.size(); ++k) {
    BufferSpec& scalar = workload.scalars[k];
    if (!scalar.fills.empty()) continue;
    const Formula& first = workload.datasets[0].scalars[k].value();
    const auto is_same = [&](const Dataset& dataset) {
      return dataset.scalars[k].value().expression.text() == first.expression.text();
    };
    if (std::ranges::all_of(workload.datasets, is_same)) {
      table.Require(scalar.name)
          .Refuse("a kernel that ignores scalar ", scalar.name, " would pass, since every ",
                  "dataset gives it one value; give it a fill, or make it a size");
    }
    scalar.fills.assign(RecordOf(scalar).fields_size(), first);
  }
}

Dataset ReadDataset(const TomlEntry& table, const Workload& workload, DataFileReader& data) {
  table.ExpectKeys({"sizes", "files", "scalars"});
  CheckName(table, table.key());
  Dataset dataset{.name = table.key()};
  dataset.files.resize(workload.buffers.size());
  if (const std::optional<TomlEntry> sizes = table.Find("sizes")) {
    sizes->ExpectKeys(SizeNames(workload.default_sizes));
    for (const TomlEntry& size : sizes->Members()) {
      dataset.sizes[size.key()] = OrThrow(size.Parse({}).Count({}, 0));
    }
  }
  dataset.scalars = ReadDatasetScalars(table, workload);
  const std::optional<TomlEntry> files =
      table.Find("scalars") ? table.Find("files") : table.Require("files");
  if (files) files->ExpectKeys(NamesOf(workload.buffers));
  const expr::List fixed = FixedValues(SizesOf(workload, dataset), v1::Device());
  for (size_t k = 0; k < workload.buffers.size(); ++k) {
    const BufferSpec& buffer = workload.buffers[k];
    const std::optional<TomlEntry> file = files ? files->Find(buffer.name) : std::nullopt;
    if (file && !buffer.is_input()) file->Refuse("buffer ", buffer.name, " is not an input");
    dataset.files[k] = data.Read(file, buffer);
    const DataFile* used = InputFile(workload, &dataset, k);
    if (used == nullptr && buffer.is_input() && buffer.fills.empty()) {
      files.value_or(table).Refuse("dataset ", dataset.name, " has no file for ", buffer.name,
                                   ", which has no fill");
    }
    const auto uses_device = [](const Formula& extent) { return UsesDevice(extent.expression); };
    if (used == nullptr || std::ranges::any_of(buffer.shape, uses_device)) continue;
    OrThrow(At(absl::StrCat(table.where(), ": in dataset ", dataset.name),
               MatchData(buffer, *used, fixed)));
  }
  for (const Dataset& earlier : workload.datasets) {
    if (SizesOf(workload, earlier) != SizesOf(workload, dataset) || earlier.HasFilesLike(dataset))
      continue;
    files.value_or(table).Refuse("datasets ", earlier.name, " and ", dataset.name,
                                 " have the same sizes, so they need files for the same buffers");
  }
  return dataset;
}

}  // namespace

void ReadData(const TomlEntry& root, Workload& workload, Files& files) {
  const ManifestOrigin origin{kConstantsFile};
  const absl::StatusOr<std::string> text = files.ReadText(kConstantsFile);
  if (!absl::IsNotFound(text.status())) OrThrow(text.status());
  workload.holds_constants = text.ok();
  const toml::table constants = OrThrow(ParseToml(kConstantsFile, text.value_or("")));
  const std::optional<TomlEntry> datasets =
      (text.ok() ? TomlEntry(constants, "the file", origin) : root).Find("datasets");
  const std::vector<TomlEntry> listed = datasets ? datasets->Members() : std::vector<TomlEntry>();

  if (const std::optional<TomlEntry> structs = root.Find("structs"))
    ReadStructs(*structs, workload);
  DataFileReader data(files);
  ReadBuffers(root.Require("buffers"), !listed.empty() || root.Find("caller"), workload, data);
  if (const std::optional<TomlEntry> scalars = root.Find("scalars")) {
    for (const TomlEntry& member : scalars->Members()) {
      workload.scalars.push_back(ReadScalar(member, workload, !listed.empty()));
    }
  }
  for (const TomlEntry& member : listed)
    workload.datasets.push_back(ReadDataset(member, workload, data));
  if (!workload.scalars.empty()) AdoptDatasetScalars(root.Require("scalars"), workload);
  if (listed.empty() || !NeedsData(workload)) return;

  // The default sizes must be ones that can be checked.
  const auto has_defaults = [&](const Dataset& dataset) {
    return SizesOf(workload, dataset) == workload.default_sizes;
  };
  if (std::ranges::any_of(workload.datasets, has_defaults)) return;
  const Sizes first = SizesOf(workload, workload.datasets[0]);
  for (Dataset& dataset : workload.datasets) {
    for (const auto& [name, value] : workload.default_sizes) {
      if (first.at(name) != value) dataset.sizes.emplace(name, value);
    }
  }
  workload.default_sizes = first;
}

BufferSpec ReadLayout(const TomlEntry& table, const std::vector<std::string>& names,
                      const Workload& workload, const std::vector<BufferSpec>& counts) {
  CheckIdentifier(table);
  BufferSpec buffer{.name = table.key(), .where = table.where()};
  const DataType type = ReadDataType(table, workload);
  for (const TomlEntry& extent : table.Require("shape").Items()) {
    std::optional<CountSpec> count = ReadCount(extent, names, counts);
    if (count && !buffer.shape.empty()) extent.Refuse("only the first extent may use a count");
    buffer.shape.push_back(count ? extent.ParseText("1", names) : extent.Parse(names));
    if (count) buffer.first_extent = std::move(count);
  }
  SetType(table, type, buffer);
  return buffer;
}

}  // namespace hone
