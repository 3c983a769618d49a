#ifndef HONE_CORE_WORKLOAD_DIAGNOSES_H_
#define HONE_CORE_WORKLOAD_DIAGNOSES_H_

#include <string>

#include "core/base/text.h"
#include "hone/v1/operations.pb.h"

namespace hone {

// Adds a diagnosis to any message that has `diagnoses`. The texts need not be valid UTF-8.
template <typename Report>
void AddDiagnosis(Report& report, v1::Health health, const std::string& subject,
                  const std::string& detail) {
  v1::Diagnosis& diagnosis = *report.add_diagnoses();
  diagnosis.set_health(health);
  diagnosis.set_subject(ValidUtf8(subject));
  diagnosis.set_detail(ValidUtf8(detail));
}

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_DIAGNOSES_H_
