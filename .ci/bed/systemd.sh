# A machine of the bed `machine` with a whole Debian on it, and the release's package in /root, not yet installed.
# Root's shell listens on its port 23.
. .ci/bed/machine.sh

bed_flags=(-timeout 1h)

bed_install() {
  need mmdebstrap busybox-static ipmitool git
  need_machines
  need_made debian_system
  export GUEST_SYSTEM=$made
  go -C release mod download
}

bed_start() {
  local units=$BED/root/etc/systemd/system
  prepare_machines
  go -C release run . -out "$BED/release" linux/amd64 >/dev/null
  cp "$BED"/release/*.deb "$BED/root/root/"

  rm "$BED/root/usr/lib/tmpfiles.d/tmp.conf" # it would empty /tmp at each boot, and the bed's folders may be there
  cp /bin/busybox "$BED/root/root/" # off the PATH, where it would make up for programs that a unit lacks
  cat >"$units/address.service" <<END
[Unit]
Before=network.target
[Service]
Type=oneshot
ExecStart=modprobe -a virtio_pci virtio_net
ExecStart=/root/busybox ip address add 10.99.1.2/24 dev eth0
ExecStart=/root/busybox ip link set eth0 up
[Install]
WantedBy=multi-user.target
END
  cat >"$units/shell.socket" <<END
[Socket]
ListenStream=23
Accept=yes
[Install]
WantedBy=sockets.target
END
  cat >"$units/shell@.service" <<END
[Service]
ExecStart=-/bin/bash
StandardInput=socket
END
  chroot "$BED/root" systemctl --quiet enable address shell.socket

  # An emulated processor on a busy machine needs more than systemd's 90 s, and is spared the chores of a first boot.
  printf '%s\n' Default{TimeoutStart,TimeoutStop}Sec=10min >>"$BED/root/etc/systemd/system.conf"
  chroot "$BED/root" systemctl --quiet mask getty.target timers.target ldconfig systemd-{hwdb,journal-catalog}-update
}

# No more than the package depends on, and Slurm, so that a unit which needs anything else fails.
debian_system() {
  local release mirror
  release=$(. /etc/os-release && echo "$VERSION_CODENAME")
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' "Codename: $release" | sed -n 1p)
  unshare --mount --uts --pid --kill-child --mount-proc \
    mmdebstrap --quiet --variant=apt --skip=chroot/mount/sys \
    --include=systemd-sysv,dbus,udev,kmod,ca-certificates,munge,slurmd,slurm-client "$release" . "$mirror"
}
