# Fish completion for hone. `hone completion fish --words` says what may come next.

function __hone_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l program (string replace -r '^~' $HOME -- $words[1])
    set -l reply (printf '%s\n' $words[2..] "$current" | $program completion fish --words 2>/dev/null)
    set -l option (string match -r -- '^--[^=]*=' "$current")
    set -l offers $reply[2..]
    if test "$reply[1]" = files
        set -a offers (__fish_complete_path (string replace -r -- '^--[^=]*=' '' "$current"))
    end
    string join \n -- "$option"$offers
end

complete -c hone -f -a '(__hone_complete)'
