#!/bin/bash
# guest.sh ACTION ARCH KERNEL PORT
# A guest that runs the agent from build/, on PORT of the loopback address.
#
#   demo   boot one, trace a few commands, shut it down; uses a throw-away key and any free port
#   start  boot one and leave it running
#   stop   shut that one down
#   shell  boot one with its console on this terminal

# shellcheck source=board/qemu/common.sh
. "$(dirname "$0")/common.sh"
cd "$HERE/../.."

action=$1 arch=$2 kernel=$3 port=$4
dir=build/guest/$arch-$kernel
host_decode=build/host/host-decode
BOOT_SECONDS=120

# QEMU removes its pid file as it ends, which may be at any moment.
is_running() {
    local pid
    pid=$(cat "$dir/pid" 2>/dev/null) && grep -qsF "$dir/initramfs" "/proc/$pid/cmdline"
}

is_taken() {
    grep -qs "^ *[0-9]*: [0-9A-F]*:$(printf %04X "$1") [0-9A-F:]* 0A" /proc/net/tcp /proc/net/tcp6
}

prepare() {
    ! is_running || die "that guest is already running: stop it with make guest-stop"
    ! is_taken "$port" || die "port $port is in use: choose another with PORT="
    rm -rf "$dir"
    install -D "build/$arch/tapline-agent" "$dir/root/usr/sbin/tapline-agent"
    mkdir -p "$dir/root/etc/tapline"
    "$host_decode" key >"$dir/root/etc/tapline/authorized_keys"
}

start() {
    local deadline
    prepare
    echo "Booting Linux $kernel on $arch in QEMU" >&2
    "$HERE/boot.sh" "$arch" "$kernel" "$dir" "$port:7461" \
        -serial "file:$dir/console" -pidfile "$dir/pid" -daemonize
    deadline=$((SECONDS + BOOT_SECONDS))
    until grep -q '^guest ready' "$dir/console"; do
        if ! is_running || ((SECONDS > deadline)); then
            stop
            tail "$dir/console" >&2
            die "the guest did not come up"
        fi
        sleep 0.1
    done
}

stop() {
    ! is_running || kill "$(<"$dir/pid")"
    while is_running; do sleep 0.1; done
}

# A guest forgets its key when it stops, so there is none worth pinning.
show_command() {
    echo "Trace it with:" >&2
    echo "$host_decode --target 127.0.0.1:$port --accept-any-key"
}

trace() {
    printf '\n$ host-decode --target 127.0.0.1:%s %s\n' "$port" "$*" >&2
    "$host_decode" --target "127.0.0.1:$port" "$@"
}

demo() {
    dir=$(mktemp -d build/demo.XXXXXX)
    trap 'stop; rm -rf "$dir"' EXIT
    export XDG_CONFIG_HOME=$PWD/$dir/config
    until port=$((20000 + RANDOM % 10000)) && ! is_taken "$port"; do :; done
    start
    trace -- cat /etc/passwd
    printf '\nThat was a real kernel. To keep one running: make guest ARCH=%s\n' "$arch" >&2
}

case $action in
demo) demo ;;
start)
    start
    show_command
    echo "Stop it with: make guest-stop ARCH=$arch KERNEL=$kernel" >&2
    ;;
stop) stop ;;
shell)
    prepare
    show_command
    echo "Leave with Ctrl-A X." >&2
    exec "$HERE/boot.sh" "$arch" "$kernel" "$dir" "$port:7461" -serial mon:stdio -pidfile "$dir/pid"
    ;;
*) die "unknown action $action: use demo, start, stop or shell" ;;
esac
