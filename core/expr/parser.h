#ifndef HONE_CORE_EXPR_PARSER_H_
#define HONE_CORE_EXPR_PARSER_H_

#include <string>
#include <vector>

#include "core/expr/tree.h"

namespace hone::expr {

// Parses `text` with Python's precedence, resolving each name to its position in `names`. Throws
// ExpressionError.
SyntaxNode ParseTree(const std::string& text, const std::vector<std::string>& names,
                     bool allow_random);

}  // namespace hone::expr

#endif  // HONE_CORE_EXPR_PARSER_H_
