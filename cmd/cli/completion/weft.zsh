#compdef weft
# Completion for zsh. Load it after compinit with: source <(weft completion zsh)
_weft() {
  local -a offers
  offers=(${(f)"$(${${(Q)words[1]}/#\~/$HOME} __complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
  if (( $#offers )); then
    offers=("${(@)offers/$'\t'/:}")
    _describe weft offers
  else
    compset -P '-*='
    _files
  fi
}
if [[ $funcstack[1] == _weft ]]; then _weft; else compdef _weft weft; fi
