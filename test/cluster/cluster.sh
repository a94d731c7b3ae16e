# shellcheck shell=bash
# A cluster for one test, with no route outside. Source this first: it starts the test over in
# private network, mount, UTS and PID namespaces, so nothing outlives the test, even if it is
# killed. Without root the test is skipped. The helpers of launch/common.sh come with it.
#
#   cluster_start N       makes the hosts n1 ... nN, at 10.9.0.1 ... on their interface eth0
#   on HOST COMMAND...    runs a command there; for `run` or `timeout`, which take a program,
#                         `on` is one, on PATH
#   sshd_start HOST...    lets root ssh to these hosts from any other, without a question
#
# The test itself runs on the host `head`, 10.9.0.254, whose bridge br0 joins the hosts through
# ports named after them. All hosts share the files and see each other's processes. /run is empty
# and private, and holds the test's folder, $scratch, and root's home, $HOME.

if [[ ${CLUSTER_TEST-} != "$0" ]]; then
    isolated=(setpriv --pdeathsig KILL unshare --net --mount --uts --pid --kill-child --mount-proc)
    if ((EUID != 0)) || ! command -v ip >/dev/null || ! "${isolated[@]}" true; then
        echo "skipped: needs root, namespaces and ip (Debian: iproute2)"
        exit 77
    fi
    CLUSTER_TEST=$0 "${isolated[@]}" bash "$0" "$@" &
    wait $!
    exit
fi

mount -t tmpfs -o mode=755 cluster /run || exit
mkdir /run/cluster /run/cluster/{bin,home} /run/sshd
export HOME=/run/cluster/home PATH=/run/cluster/bin:$PATH:/usr/sbin
unset SSH_AUTH_SOCK "${!SLURM_@}"
# shellcheck source=../launch/common.sh
TMPDIR=/run source "$SRCDIR/test/launch/common.sh"

# replace_file PATH: its content in the cluster comes from stdin.
replace_file() {
    cat >"/run/cluster/${1##*/}"
    mount --bind "/run/cluster/${1##*/}" "$1"
}

cluster_start() {
    local i
    hostname head
    ip -batch - <<END
link set lo up
link add br0 type bridge
address add 10.9.0.254/24 dev br0
link set br0 up
END
    {
        lines '127.0.0.1 localhost' '10.9.0.254 head'
        for i in $(seq "$1"); do echo "10.9.0.$i n$i"; done
    } | replace_file /etc/hosts
    lines {passwd,group,shadow,hosts}': files' | replace_file /etc/nsswitch.conf
    { echo "root:*:0:0::$HOME:/bin/bash" && grep -v ^root: /etc/passwd; } | replace_file /etc/passwd

    # shellcheck disable=SC2016 # for that script to expand
    lines '#!/bin/sh' 'at=/run/cluster/$1; shift' \
        'exec nsenter --net="$at.net" --uts="$at.uts" "$@"' >/run/cluster/bin/on
    chmod +x /run/cluster/bin/on

    for i in $(seq "$1"); do
        touch "/run/cluster/n$i".{net,uts}
        unshare --net="/run/cluster/n$i.net" --uts="/run/cluster/n$i.uts" hostname "n$i"
        ip link add "n$i" up master br0 type veth peer name eth0 netns "/run/cluster/n$i.net"
        on "n$i" ip -batch - <<END
link set lo up
address add 10.9.0.$i/24 dev eth0
link set eth0 up
END
    done
}

sshd_start() {
    local host key=/run/cluster/key
    [[ -x /usr/sbin/sshd ]] || skip "needs sshd (Debian: openssh-server)"
    if [[ ! -e $key ]]; then
        ssh-keygen -q -t ed25519 -N '' -f $key
        echo "* $(<$key.pub)" >$key.known
        lines "IdentityFile $key" "GlobalKnownHostsFile $key.known" \
            'KexAlgorithms curve25519-sha256' | replace_file /etc/ssh/ssh_config
    fi
    for host; do
        on "$host" /usr/sbin/sshd -f /dev/null -h $key -o AuthorizedKeysFile=$key.pub \
            -o StrictModes=no -o PasswordAuthentication=no -o KbdInteractiveAuthentication=no \
            -o PidFile="/run/cluster/$host.sshd" -E "/run/cluster/$host.sshd.log"
    done
    for host; do
        eventually test -s "/run/cluster/$host.sshd" # written once it listens
    done
}
