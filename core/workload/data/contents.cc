#include "core/workload/data/contents.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "core/base/status.h"
#include "core/expr/random.h"
#include "core/workload/data/record.h"

namespace hone {
namespace {

constexpr int kScalarSamples = 64;
constexpr size_t kFewValues = 6;
constexpr int64_t kFarOffset = 1 << 16;
constexpr int64_t kLargestFarItemBytes = 16;

// Floats are NaN, huge or tiny, so that no right result equals one, and any sum or product shows.
uint64_t GarbageBits(const Element& element, uint64_t noise) {
  if (!element.is_float()) return noise;
  const int exponent_bits = element.format.exponent_bits;
  const int fraction_bits = element.format.fraction_bits;
  const uint64_t all_ones = (uint64_t{1} << exponent_bits) - 1;
  // A half's tiny numbers are not rare enough among right results.
  const uint64_t kind = (noise >> 56) % (element.size_bytes <= 2 ? 2 : 3);
  const uint64_t exponent = kind == 2 ? 2 : all_ones - kind;
  const uint64_t fraction = (noise & ((uint64_t{1} << fraction_bits) - 1)) | 1;
  return exponent << fraction_bits | fraction;
}

void WriteGarbage(const Element& element, uint64_t seed, int64_t first, absl::Span<std::byte> out) {
  for (size_t at = 0; at < out.size(); at += element.size_bytes) {
    const uint64_t bits = GarbageBits(element, expr::RandomBits(seed, first++));
    std::memcpy(&out[at], &bits, element.size_bytes);
  }
}

}  // namespace

absl::StatusOr<std::optional<Generator>> Generator::Create(const worker::BufferSetup& setup,
                                                           const Sizes& sizes,
                                                           const v1::Device& device,
                                                           uint64_t seed) {
  if (setup.fills().empty() && !setup.buffer().partial()) return std::nullopt;
  Generator generator;
  generator.layout_ = setup.buffer();
  generator.seed_ = seed;
  std::vector<std::string> names = FixedNames(sizes);
  names.emplace_back("i");
  const v1::Record record = RecordOf(setup.buffer());
  for (int k = 0; k < setup.fills_size(); ++k) {
    HONE_ASSIGN_OR_RETURN(
        expr::Expression expression,
        expr::Expression::Parse(setup.fills(k), names, expr::Expression::Randomness::kAllowed));
    generator.fills_.push_back({{std::move(expression), setup.fill_where()},
                                FixedValues(sizes, device),
                                ElementOf(record.fields(k).type()),
                                k == 0 ? seed : expr::RandomBits(~seed, k)});
  }
  return generator;
}

std::optional<UniformFill> Generator::AsUniform() const {
  return fills_.empty() || HoldsStructs(layout_) ? std::nullopt : hone::AsUniform(fills_[0]);
}

absl::Status Generator::Write(int64_t offset_bytes, absl::Span<std::byte> out, int threads) const {
  if (!HoldsStructs(layout_)) {
    const Element& element = ElementOf(layout_.type());
    const int64_t first = offset_bytes / element.size_bytes;
    if (!fills_.empty()) return Generate(fills_[0], first, out, threads);
    WriteGarbage(element, seed_, first, out);
    return absl::OkStatus();
  }
  const int64_t item_bytes = ItemBytes(layout_);
  const int64_t skipped = offset_bytes % item_bytes;
  std::vector<std::byte> whole((skipped + std::ssize(out) + item_bytes - 1) / item_bytes *
                               item_bytes);
  HONE_RETURN_IF_ERROR(WriteRecords(offset_bytes / item_bytes, absl::MakeSpan(whole), threads));
  std::memcpy(out.data(), &whole[skipped], out.size());
  return absl::OkStatus();
}

absl::Status Generator::WriteRecords(int64_t first, absl::Span<std::byte> out, int threads) const {
  const size_t item_bytes = ItemBytes(layout_);
  const size_t count = out.size() / item_bytes;
  for (int k = 0; k < layout_.record().fields_size(); ++k) {
    const v1::Field& field = layout_.record().fields(k);
    const Element& element = ElementOf(field.type());
    const size_t field_bytes = static_cast<size_t>(field.count()) * element.size_bytes;
    std::vector<std::byte> values(count * field_bytes);
    if (fills_.empty()) {
      WriteGarbage(element, seed_ + k, first * field.count(), absl::MakeSpan(values));
    } else {
      HONE_RETURN_IF_ERROR(
          Generate(fills_[k], first * field.count(), absl::MakeSpan(values), threads));
    }
    for (size_t item = 0; item < count; ++item) {
      std::memcpy(&out[item * item_bytes + field.offset_bytes()], &values[item * field_bytes],
                  field_bytes);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::byte>> DrawScalars(const worker::Allocate& study,
                                                   const v1::Device& device, uint64_t seed) {
  const Sizes sizes(study.sizes().begin(), study.sizes().end());
  const size_t turn = seed & 0xff;
  std::vector<std::byte> all;
  for (int k = 0, stated_count = 0; k < study.scalars_size(); ++k) {
    worker::BufferSetup setup = study.scalars(k);
    // Kernels often have a path of their own for the value that the manifest states, such as 0
    // or 1.
    if (!setup.stated_fills().empty() && (turn >> (stated_count++ % 3) & 1) != 0) {
      *setup.mutable_fills() = setup.stated_fills();
    }
    std::vector<std::byte> value(setup.buffer().size_bytes());
    std::set<std::vector<std::byte>> seen;
    for (int sample = 0; sample < kScalarSamples && seen.size() <= kFewValues; ++sample) {
      HONE_ASSIGN_OR_RETURN(
          const std::optional<Generator> generator,
          Generator::Create(setup, sizes, device,
                            expr::RandomBits(~seed, k * kScalarSamples + sample)));
      HONE_RETURN_IF_ERROR(generator.value().Write(0, absl::MakeSpan(value), /*threads=*/1));
      seen.insert(value);
    }
    if (turn > 0 && seen.size() <= kFewValues) {
      // Each round through the values shifts them, so that two such scalars do not keep in step.
      value = *std::next(seen.begin(),
                         static_cast<int>((turn + k * (turn / seen.size())) % seen.size()));
    }
    all.insert(all.end(), value.begin(), value.end());
  }
  return all;
}

int64_t DrawOffset(const v1::Buffer& buffer, uint64_t seed, int round) {
  if (!buffer.takes_offset()) return 0;
  const auto drawn = static_cast<int64_t>(seed % (kGuardBytes / ItemBytes(buffer) - 1));
  // A smaller buffer may be passed as `__constant`, where a far start would not fit.
  const bool may_be_far =
      buffer.size_bytes() > kFarOffset && ItemBytes(buffer) <= kLargestFarItemBytes;
  // A kernel may have one path for any start, and faster ones for an aligned start or for 0.
  const std::array<int64_t, 5> offsets = {
      drawn | 1, drawn - drawn % 4, drawn + (may_be_far ? kFarOffset : 0), drawn - drawn % 16, 0};
  return offsets[round % offsets.size()];
}

}  // namespace hone
