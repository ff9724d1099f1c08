# What a reader does around the docs' commands. The tests set PYTHON, MAIN and PORT.

memreel() {
    case $1 in
        serve) in_another_terminal "Serving" "$@" --port "$PORT" ;;
        worker) in_another_terminal "writing" --verbose "$@" ;;
        *) "$PYTHON" -c "$MAIN" "$@" ;;
    esac
}

curl() {
    command curl --silent --show-error --fail "${@/localhost:8700/127.0.0.1:$PORT}"
}

# Starts a verb that runs until it is stopped, and waits for its first argument to be printed.
in_another_terminal() {
    close_the_terminal
    : > terminal.log
    "$PYTHON" -u -c "$MAIN" "${@:2}" >> terminal.log 2>&1 &
    terminal=$!
    until grep -q "$1" terminal.log; do
        kill -0 "$terminal" || { cat terminal.log >&2; exit 1; }
        sleep 0.1
    done
}

close_the_terminal() {
    if [[ ${terminal-} ]]; then
        kill "$terminal"
        wait "$terminal"
        terminal=
    fi
}

trap close_the_terminal EXIT
