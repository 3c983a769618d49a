#ifndef HONE_CORE_EXPR_LEXER_H_
#define HONE_CORE_EXPR_LEXER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "core/expr/value.h"

namespace hone::expr {

struct Token {
  enum class Kind : uint8_t { kLiteral, kWord, kSymbol, kEnd };
  Kind kind = Kind::kEnd;
  std::string text;  // The token as written. A word may hold dots, as in device.type.
  Value literal;
};

// Returns the tokens of `text`, the last of which is kEnd. Throws ExpressionError.
std::vector<Token> Tokenize(const std::string& text);

// Whether `word` is reserved by the expression language.
bool IsKeyword(const std::string& word);
// Whether `c` can be part of an identifier in C.
bool IsIdentifierCharacter(char c);

// Whether `name` is an identifier in C.
bool IsIdentifier(const std::string& name);
// Whether `text` can be a name in an expression and in C.
bool IsName(const std::string& text);

}  // namespace hone::expr

#endif  // HONE_CORE_EXPR_LEXER_H_
