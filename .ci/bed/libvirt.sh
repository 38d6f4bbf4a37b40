# Hosts that each run a real libvirtd and QEMU, behind OpenIPMI's simulator. Each test makes its own.
#
# A host is a folder, a network namespace that outlasts its power, and a process namespace that does not.
# In its folder, `host on|off` switches it, and `bmc PORT` runs its BMC. The folder holds:
#   name, space    its host name, and the name of both its network namespace and its port on the bridge
#   hosts          its /etc/hosts
#   etc, var, run  its /etc/libvirt, /var and /run
#   start          if there is one, a script that runs at each boot, before the daemon

bed_flags=(-parallel 16) # the tests mostly wait

bed_install() {
  need libvirt-daemon libvirt-daemon-driver-qemu libvirt-clients qemu-system-x86 qemu-utils binutils openssh-server
  (. .ci/bed/ipmi.sh && bed_install)
}

bed_start() {
  mount -t tmpfs -o mode=755 run /run # for the names of network namespaces

  # The daemon looks this user up, though it runs guests as root.
  own_etc
  echo 'libvirt-qemu:x:61001:61001::/nonexistent:/usr/sbin/nologin' >>/etc/passwd
  echo 'libvirt-qemu:x:61001:' >>/etc/group

  as --32 -o "$BED/guest.o" internal/testkit/beds/libvirt/testdata/guest.s
  objcopy -O binary -j .text "$BED/guest.o" "$BED/guest.img"

  (. .ci/bed/ipmi.sh && bed_start)
  libvirt_write_script chassis libvirt_chassis
  libvirt_write_script host libvirt_host
  libvirt_write_script host-init libvirt_host_init
}

# libvirt_write_script NAME FUNCTION makes a program of a function.
libvirt_write_script() {
  printf '#!/bin/bash\nset -eu\n%s\n%s "$@"\n' "$(declare -f "$2")" "$2" >"$BED/bin/$1"
  chmod +x "$BED/bin/$1"
}

# The BMC calls this. A shutdown spares no guest, so one that was left on the host is lost.
libvirt_chassis() {
  case "$*" in
  "get power") if [ -e pid ]; then echo power:1; else echo power:0; fi ;;
  "set power 1") echo "$*" >>calls && host on ;;
  "set power 0" | "set shutdown 1") echo "$*" >>calls && host off ;;
  esac
}

libvirt_host() {
  local space
  space=$(<space)
  case $1 in
  on)
    [ ! -e pid ] || return 0
    rm -rf run
    mkdir -p run var/{lib,log,cache}
    nsenter --net="/run/netns/$space" unshare --mount --uts --ipc --pid --kill-child --mount-proc host-init \
      </dev/null >>console 2>&1 &
    echo $! >pid
    ip link set "$space" up
    ;;
  off)
    [ -e pid ] || return 0
    ip link set "$space" down # first, so that no peer is told that its connection has ended
    kill -KILL "$(<pid)"
    rm pid
    ;;
  esac
}

# A host's first process. It has no /dev/kvm, and /sys is the bed's: read-only, and without cgroups.
libvirt_host_init() {
  hostname "$(<name)"
  mount --bind -o ro /proc/sys /proc/sys
  mount -t tmpfs -o mode=755 dev /dev
  mknod -m 666 /dev/null c 1 3
  mknod -m 666 /dev/urandom c 1 9
  mount --bind hosts /etc/hosts
  ln -sfn /run var/run
  mount --bind etc /etc/libvirt
  mount --bind var /var
  mount --bind run /run
  [ ! -e start ] || bash start
  libvirtd --listen &
  while :; do sleep 1d; done # reaps orphans, and outlasts the daemon as a host does
}
