#include "client/layer/records.h"

#include <cstring>
#include <string_view>
#include <type_traits>

namespace hone::layer {
namespace {

void VisitFields(GatheredFile& r, auto& coder) { coder(r.name, r.text); }

void VisitFields(KernelRecord& r, auto& coder) {
  coder(r.name, r.sources, r.options, r.device, r.driver_version, r.most_work_items, r.most_extents,
        r.required_local);
}

void VisitFields(KernelNotes& r, auto& coder) { coder(r.source, r.options, r.assigned); }

void VisitFields(ArgumentRecord& r, auto& coder) {
  coder(r.kind, r.name, r.type, r.value, r.size_bytes, r.read_only, r.overwritten, r.is_constant,
        r.overlaps, r.first_position, r.start_bytes, r.image.extents, r.image.channels,
        r.image.element, r.image.is_normalized, r.image.is_on_buffer);
}

void VisitFields(LaunchRecord& r, auto& coder) {
  coder(r.refusal, r.offset, r.arguments, r.contents_hash);
}

// Writes or reads each field through Direction::Bytes. A sequence starts with its length.
template <typename Direction>
struct FieldCoder : Direction {
  void operator()(auto&... fields) { (Field(fields), ...); }

  template <typename T>
  void Field(T& field) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      this->Bytes(&field, sizeof field);
    } else {
      uint64_t length = field.size();
      Field(length);
      field.resize(this->Allows(length) ? length : 0);
      if constexpr (std::is_same_v<T, std::string>) {
        this->Bytes(field.data(), field.size());
      } else {
        for (auto& item : field) VisitFields(item, *this);
      }
    }
  }
};

struct ByteWriter {
  std::string bytes;
  static bool Allows(uint64_t /*length*/) { return true; }
  void Bytes(void* data, size_t size) { bytes.append(static_cast<char*>(data), size); }
};

struct ByteReader {
  std::string_view rest;
  bool whole = true;
  bool Allows(uint64_t length) { return whole = whole && length <= rest.size(); }
  void Bytes(void* data, size_t size) {
    if (!Allows(size)) return;
    std::memcpy(data, rest.data(), size);
    rest.remove_prefix(size);
  }
};

}  // namespace

template <typename Record>
std::string Encode(Record record) {
  FieldCoder<ByteWriter> coder;
  VisitFields(record, coder);
  return std::move(coder.bytes);
}

template <typename Record>
bool Decode(const std::string& bytes, Record& record) {
  FieldCoder<ByteReader> coder{{bytes}};
  VisitFields(record, coder);
  return coder.whole && coder.rest.empty();
}

bool HaveSameLayout(const LaunchRecord& a, const LaunchRecord& b) {
  const auto layout_of = [](LaunchRecord launch) {
    launch.contents_hash = 0;
    for (ArgumentRecord& argument : launch.arguments) {
      if (argument.kind == ArgumentRecord::Kind::kScalar) argument.value.clear();
    }
    return Encode(std::move(launch));
  };
  return layout_of(a) == layout_of(b);
}

template std::string Encode(KernelRecord);
template std::string Encode(KernelNotes);
template std::string Encode(LaunchRecord);
template bool Decode(const std::string&, KernelRecord&);
template bool Decode(const std::string&, KernelNotes&);
template bool Decode(const std::string&, LaunchRecord&);

}  // namespace hone::layer
