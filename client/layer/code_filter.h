// Keeps a program's other texts away from the compiler, which may store what it is given.

#ifndef HONE_CLIENT_LAYER_CODE_FILTER_H_
#define HONE_CLIENT_LAYER_CODE_FILTER_H_

#include <string>
#include <string_view>

namespace hone::layer {

// Returns the text with blanks for its comments. The rest keeps its lines and columns.
std::string WithoutComments(std::string_view text);

// Whether a text without comments has balanced brackets, and only directives and declarations at
// its top level. `options` are its build options, which may define macros.
bool IsWhollyCode(std::string_view text, std::string_view options);

}  // namespace hone::layer

#endif  // HONE_CLIENT_LAYER_CODE_FILTER_H_
