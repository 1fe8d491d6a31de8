# Completion for bash. Load it with: source <(weft completion bash)
_weft() {
  local before=$((COMP_CWORD - 1)) word rest
  # Just after --flag=, the word under the cursor is the sign itself.
  [[ ${COMP_WORDS[COMP_CWORD]-} == = ]] && before=$COMP_CWORD
  COMPREPLY=()
  while read -r word rest; do
    COMPREPLY+=("$word")
  done < <("${1/#\~/$HOME}" __complete "${COMP_WORDS[@]:1:before}" "${2#=}" 2>/dev/null)
}
complete -o default -F _weft weft
