#!/bin/bash
# A real Slurm of two nodes on loopback, for tests, on Debian's slurmctld, slurmd, slurm-client and munge.
#
#   scripts/slurm.sh start FOLDER
#   scripts/slurm.sh run FOLDER COMMAND...    as the cluster's one user, in FOLDER/home
#   scripts/slurm.sh stop FOLDER
#
# It needs root only to write the configuration, which must be at its default place because
# Snakemake's plug-in clears SLURM_CONF. The daemons and the jobs run as `nobody`.
set -euo pipefail

CONF=/etc/slurm/slurm.conf
ACCOUNT=nobody

fail() { echo "slurm.sh: $*" >&2; exit 2; }

[ $# -ge 2 ] || fail "usage: slurm.sh start|stop FOLDER, or slurm.sh run FOLDER COMMAND..."
[ "$(id -u)" = 0 ] || fail "needs root, to write $CONF and to act as $ACCOUNT"
action=$1
folder=$(realpath -m "$2")
shift 2
[[ $folder =~ ^[A-Za-z0-9_./-]+$ ]] || fail "$folder: Slurm needs a plain path for its own files"
signature="# Written by biaslearn's scripts/slurm.sh for"
mark="$signature $folder"
as_account=(
    setpriv --reuid "$ACCOUNT" --regid "$(id -g "$ACCOUNT")" --clear-groups
    env -i -C "$folder/home" HOME="$folder/home" USER="$ACCOUNT" LANG=C.UTF-8
    PATH=/usr/sbin:/usr/bin:/sbin:/bin
)

conf_is_ours() { [ -f "$CONF" ] && [ "$(head -n 1 "$CONF")" = "$mark" ]; }

wait_for() {
    for _ in $(seq 300); do
        "$@" 2>/dev/null && return
        sleep 0.2
    done
    return 1
}

# daemon LABEL COMMAND...; a label is the program's name, and may go on after a dash.
daemon() {
    "${as_account[@]}" setsid "${@:2}" </dev/null >"$folder/$1.out" 2>&1 &
    echo $! >"$folder/$1.id"
}

# A process id may have passed to another program since it was noted.
is_running() { [[ $(ps -o user=,stat=,comm= -p "$2") =~ ^$ACCOUNT\ +[^Z\ ]+\ +$1$ ]]; }
has_ended() { ! is_running "$@"; }
nodes_are_idle() { [ "$("${as_account[@]}" sinfo --noheader --format %t)" = idle ]; }
queue_is_empty() { [ -z "$("${as_account[@]}" squeue --noheader)" ]; }

start() {
    if [ -e "$CONF" ] || [ -L "$CONF" ]; then
        [[ $(head -n 1 "$CONF") == "$signature "* ]] || fail "$CONF is not this script's; it is left alone"
        if ! conf_is_ours && ps -o stat= -C slurmctld | grep -qv Z; then
            fail "a test Slurm is running in another folder: $(head -n 1 "$CONF")"
        fi
        stop
    fi
    # The daemons bind to the address of the host's name.
    addresses=$(getent ahostsv4 "$(hostname)" | cut -d ' ' -f 1 || true)
    if [ -z "$addresses" ] || grep -qv '^127\.' <<<"$addresses"; then
        fail "$(hostname) does not resolve to loopback alone, so Slurm would be open to the network"
    fi
    if [ -n "$(ls -A "$folder" 2>/dev/null)" ] && [ ! -e "$folder/munge.key" ]; then
        fail "$folder: holds other files; name a new folder"
    fi

    rm -rf "$folder/state" "$folder/spool"
    install -d -o "$ACCOUNT" -m 755 "$folder" "$folder"/{home,state,spool,spool/node1,spool/node2}
    head -c 128 /dev/urandom | install -o "$ACCOUNT" -m 600 /dev/stdin "$folder/munge.key"
    trap stop EXIT
    install -D -m 644 /dev/stdin "$CONF" <<END
$mark
ClusterName=biaslearn
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$ACCOUNT
SlurmdUser=$ACCOUNT
AuthInfo=socket=$folder/munge.sock
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool/%n
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd-%n.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
MinJobAge=86400
SlurmdParameters=config_overrides
NodeName=node1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=6818 CPUs=1 RealMemory=8000
NodeName=node2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=6819 CPUs=1 RealMemory=8000
PartitionName=main Nodes=node1,node2 Default=YES State=UP
END
    daemon munged munged --foreground --key-file "$folder/munge.key" --socket "$folder/munge.sock" \
        --pid-file "$folder/munged.pid" --seed-file "$folder/munged.seed"
    wait_for test -S "$folder/munge.sock" || fail "munged did not start: $(cat "$folder/munged.out")"
    daemon slurmctld slurmctld -D
    for node in node1 node2; do daemon slurmd-$node slurmd -D -N $node; done
    wait_for nodes_are_idle || fail "Slurm did not start: $(tail "$folder"/slurm*.out)"
    trap - EXIT
    echo "Slurm is up, with the partition main; its files are in $folder"
}

stop() {
    if conf_is_ours && is_running slurmctld "$(cat "$folder/slurmctld.id" 2>/dev/null || echo 1)"; then
        "${as_account[@]}" scancel --user "$ACCOUNT" && wait_for queue_is_empty || true
    fi
    for label in slurmd-node1 slurmd-node2 slurmctld munged; do
        [ -f "$folder/$label.id" ] || continue
        id=$(cat "$folder/$label.id")
        name=${label%-*}
        if is_running "$name" "$id"; then
            kill "$id"
            wait_for has_ended "$name" "$id" || kill -9 "$id"
        fi
        rm "$folder/$label.id"
    done
    if conf_is_ours; then rm "$CONF"; fi
}

case $action in
start | stop) "$action" ;;
run)
    conf_is_ours || fail "no Slurm of this script's is running in $folder"
    exec "${as_account[@]}" "$@"
    ;;
*) fail "$action: is not start, run or stop" ;;
esac
