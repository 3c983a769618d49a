#ifndef HONE_CLIENT_CLI_COMPLETION_H_
#define HONE_CLIENT_CLI_COMPLETION_H_

#include "client/cli/parser.h"

namespace hone::cli {

// `hone completion SHELL` prints a script from packaging/completion/. At each Tab that script runs
// `hone completion SHELL --words` with the line's words, one a line, on standard input. The reply
// is "files" or "words", then a line for each word: the word, and perhaps a tab and a description.
void AddCompletionCommand(Parser& parser);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_COMPLETION_H_
