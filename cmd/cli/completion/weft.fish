# Completion for fish. Load it with: weft completion fish | source
function __weft_offers
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l program (string replace -r '^~' $HOME -- $words[1])
    set -e words[1]
    set -g __weft_offered ($program __complete $words "$typed" 2>/dev/null)
    set -q __weft_offered[1]
end
complete -c weft -f -n __weft_offers -a '(string join \n -- $__weft_offered)'
