#include "daemon/worker/arranged_outputs.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "core/workload/data/record.h"
#include "core/workload/study.h"
#include "daemon/worker/row_order.h"

namespace hone {
namespace {

// Takes the decoys' results in one output's fields. A default tolerance must reject a decoy in
// every field, so only the field that comes nearest to passing it counts.
void AddDecoyResults(const worker::BufferSetup& setup, const worker::Run& of_fields,
                     worker::Reply& reply) {
  for (const worker::DecoyResult& result : of_fields.decoys()) {
    const auto is_nearer = [&](const worker::DecoyResult& other) {
      return other.decoy() == result.decoy() && other.has_error_over_tolerance() &&
             (!result.has_error_over_tolerance() ||
              other.error_over_tolerance() < result.error_over_tolerance());
    };
    if (!HasDefaultTolerance(setup) || std::ranges::none_of(of_fields.decoys(), is_nearer)) {
      *reply.mutable_run()->add_decoys() = result;
    }
  }
}

}  // namespace

bool ArrangedOutputs::IsNeededFor(const worker::BufferSetup& setup) {
  return setup.has_valid() || setup.any_order() || HoldsStructs(setup.buffer()) ||
         HasPadding(setup.buffer().record());
}

bool ArrangedOutputs::SharesRowsWith(const worker::BufferSetup& other) const {
  return setup().any_order() && other.any_order() &&
         setup().valid().SerializeAsString() == other.valid().SerializeAsString() &&
         (other.has_valid() || setup().buffer().shape(0) == other.buffer().shape(0));
}

void ArrangedOutputs::Add(const worker::BufferSetup& setup, int position,
                          const OutputChecker::Access& access) {
  Output& output = outputs_.emplace_back(Output{setup, access});
  const v1::Buffer& whole = setup.buffer();
  const v1::Record record = RecordOf(whole);
  for (const v1::Field& field : record.fields()) {
    FieldArray& array = output.arrays.emplace_back(FieldArray{field});
    const Element& element = ElementOf(field.type());
    // A vector keeps the room of its padding, so that messages give the buffer's own indices.
    const int64_t item_bytes =
        HoldsStructs(whole) ? int64_t{field.count()} * element.size_bytes : record.size_bytes();
    array.layout.set_name(absl::StrCat(whole.name(), HoldsStructs(whole) ? "." : "", field.name()));
    array.layout.set_type(field.type());
    array.layout.set_size_bytes(whole.size_bytes() / record.size_bytes() * item_bytes);
    array.layout.set_partial(whole.partial());
    // A row that has moved has no initial value to be judged by.
    array.layout.set_role(setup.any_order() && !whole.partial() ? v1::BUFFER_ROLE_OUT
                                                                : whole.role());
    worker::BufferSetup own = setup;
    *own.mutable_buffer() = array.layout;
    if (!setup.states_rtol()) own.set_rtol(element.default_rtol);
    array.checker.emplace(std::move(own), position,
                          OutputChecker::OnHost(context_, array.layout, array.versions));
  }
}

void ArrangedOutputs::Read(Output& output, const Contents& contents,
                           std::vector<std::byte> HostVersions::* version) const {
  const v1::Buffer& whole = output.setup.buffer();
  // Past its valid part, a partial output must still be as it was.
  const int64_t counted_bytes =
      output.setup.has_valid() && !whole.partial()
          ? std::min(row_count_, whole.shape(0)) * (whole.size_bytes() / whole.shape(0))
          : whole.size_bytes();
  std::vector<std::byte> bytes(whole.size_bytes());
  if (counted_bytes > 0) contents(0, counted_bytes, bytes.data());
  if (!whole.has_record()) {
    output.arrays[0].versions.*version = std::move(bytes);
    return;
  }
  const int64_t item_bytes = ItemBytes(whole);
  for (FieldArray& array : output.arrays) {
    std::vector<std::byte>& values = array.versions.*version;
    values.assign(array.layout.size_bytes(), std::byte{0});
    const int64_t stride = array.layout.size_bytes() / (whole.size_bytes() / item_bytes);
    const size_t field_bytes =
        static_cast<size_t>(array.field.count()) * ElementOf(array.field.type()).size_bytes;
    for (int64_t item = 0; item < counted_bytes / item_bytes; ++item) {
      std::memcpy(&values[item * stride], &bytes[item * item_bytes + array.field.offset_bytes()],
                  field_bytes);
    }
  }
}

void ArrangedOutputs::RunReference(int64_t row_count, const worker::RunReference& request,
                                   worker::Reply& reply) {
  row_count_ = std::max<int64_t>(row_count, 0);
  for (Output& output : outputs_) {
    Read(output, output.access.want, &HostVersions::want);
    if (request.try_decoys()) Read(output, output.access.got, &HostVersions::got);
    if (output.arrays[0].layout.role() == v1::BUFFER_ROLE_INOUT)
      Read(output, output.access.initial, &HostVersions::initial);
    worker::Reply of_fields;
    for (FieldArray& array : output.arrays) array.checker->RunReference(request, of_fields);
    AddDecoyResults(output.setup, of_fields.run(), reply);
  }
}

void ArrangedOutputs::Check(worker::Reply& reply) {
  std::vector<RowPiece> pieces;
  int64_t paired_count = row_count_;
  for (Output& output : outputs_) {
    Read(output, output.access.got, &HostVersions::got);
    if (!setup().any_order()) continue;
    const int64_t extent = output.setup.buffer().shape(0);
    paired_count = std::min(paired_count, extent);
    for (FieldArray& array : output.arrays) {
      pieces.push_back({&ElementOf(array.layout.type()),
                        static_cast<size_t>(array.layout.size_bytes() / extent),
                        &array.versions.got, &array.versions.want});
    }
  }
  if (setup().any_order()) PairRows(pieces, paired_count);
  for (Output& output : outputs_) {
    for (FieldArray& array : output.arrays) {
      array.checker->Check(reply).get();
      if (reply.status() == v1::TRIAL_STATUS_OK) continue;
      if (setup().any_order()) reply.mutable_detail()->insert(0, "with the rows sorted, ");
      return;
    }
  }
}

}  // namespace hone
