#compdef hone
# Zsh completion for hone. `hone completion zsh --words` says what may come next.

_hone() {
  local -a answer offers
  local missed=1
  answer=("${(@f)$(print -rl -- "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" |
    ${~${(Q)words[1]}} completion zsh --words 2>/dev/null)}")
  offers=("${(@)${(@)answer[2,-1]//:/\\:}/$'\t'/:}")
  compset -P 1 '--[^=]#='
  _describe hone offers && missed=0
  [[ $answer[1] == files ]] && _files && missed=0
  return missed
}

# This file is either sourced or loaded from $fpath.
if [[ $funcstack[1] == _hone ]]; then
  _hone "$@"
else
  compdef _hone hone
fi
