#include "core/workload/counts.h"

#include <cmath>

namespace hone {

void AddCounts(const v1::ExecutionStats& part, v1::ExecutionStats& total, double times) {
  using google::protobuf::FieldDescriptor;
  const int64_t executed = total.sampled_workgroups() + part.sampled_workgroups();
  const google::protobuf::Reflection& fields = *v1::ExecutionStats::GetReflection();
  for (int k = 0; k < v1::ExecutionStats::descriptor()->field_count(); ++k) {
    const FieldDescriptor* field = v1::ExecutionStats::descriptor()->field(k);
    if (field->type() != FieldDescriptor::TYPE_INT64) continue;
    const int64_t count =
        std::llround(static_cast<long double>(fields.GetInt64(part, field)) * times);
    fields.SetInt64(&total, field, fields.GetInt64(total, field) + count);
  }
  // The total is recomputed, so that it equals the sum of the rounded counts.
  total.set_instructions_executed(total.integer_ops() + total.float_ops() + total.memory_ops() +
                                  total.control_ops() + total.wave_ops() + total.atomic_ops());
  total.set_sampled_workgroups(executed);
  total.set_sampled(total.sampled() || part.sampled() || times != 1);
  if (total.wave_size() == 0) total.set_wave_size(part.wave_size());
}

}  // namespace hone
