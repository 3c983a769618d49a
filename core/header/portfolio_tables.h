#ifndef HONE_CORE_HEADER_PORTFOLIO_TABLES_H_
#define HONE_CORE_HEADER_PORTFOLIO_TABLES_H_

#include <string>

#include "absl/status/statusor.h"
#include "core/header/definitions.h"
#include "core/header/header.h"

namespace hone::header {

// Defines the entry's portfolio as a hone_impl_portfolio, and returns C code for a pointer to that.
absl::StatusOr<std::string> DefinePortfolio(const ExportedStudy& entry, Definitions& definitions);

}  // namespace hone::header

#endif  // HONE_CORE_HEADER_PORTFOLIO_TABLES_H_
