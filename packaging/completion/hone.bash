# Bash completion for hone. `hone completion bash --words` says what may come next.
# shellcheck shell=bash

_hone() {
  local words reply
  # COMP_WORDS would split at = and :. The dot keeps an empty last word.
  # shellcheck disable=SC2162
  read -a words <<<"${COMP_LINE:0:COMP_POINT}."
  words[-1]=${words[-1]%.}
  mapfile -t reply < <(printf '%s\n' "${words[@]:1}" |
    "${1/#\~/$HOME}" completion bash --words 2>/dev/null)
  COMPREPLY=("${reply[@]:1}")
  COMPREPLY=("${COMPREPLY[@]%%$'\t'*}")
  if [[ ${reply[0]-} == files ]]; then
    compopt -o filenames
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "${words[-1]#--*=}")
  fi
}

complete -F _hone hone
