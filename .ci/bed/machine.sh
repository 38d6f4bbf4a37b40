# Machines that really boot and go off: QEMU guests with Debian's kernel, slurmd and `mapek agent`, each behind a BMC.
# A test makes one, and the slurm.conf of its controller, with `$BED/new-machine FOLDER NUMBER KERNEL-ARGUMENT...`.
# The machine is mNUMBER at 10.99.NUMBER.2, and is off until `bmc` runs in the folder.
. .ci/bed/ipmi.sh
. .ci/bed/slurm.sh

bed_install() {
  need_machines
  need_made small_system
  export GUEST_SYSTEM=$made
}

bed_start() {
  prepare_machines
  cp "$BED/bin/mapek" "$BED/root/usr/local/bin/"

  # A script boots in a quarter of the time that systemd takes. The kernel passes it NAME=VALUE as variables.
  install /dev/stdin "$BED/root/sbin/init" <<'END'
#!/bin/sh
export PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t tmpfs run /run
modprobe -a virtio_pci virtio_net button evdev
hostname -F /etc/hostname
ip link set lo up
ip address add "$address" dev eth0
ip link set eth0 up
echo "booted as $(cat /proc/sys/kernel/random/boot_id)"
acpid
mkdir /run/munge
munged --force
mapek agent --listen :8471 --token-file /etc/mapek/agent.token --tls-cert /etc/mapek/agent.pem --tls-key /etc/mapek/agent.key &
slurmd
while :; do sleep 1d; done
END

  # This is where BusyBox's acpid looks for what the power button does.
  install -D /dev/stdin "$BED/root/etc/acpi/PWRF/00000080" <<'END'
#!/bin/sh
exec >/dev/console 2>&1
echo "the power button was pressed"
! grep -qw button=ignored /proc/cmdline || exit 0
killall slurmd mapek munged
sync
poweroff -f
END
}

need_machines() {
  need qemu-system-x86 openipmi e2fsprogs kmod openssl munge slurmctld slurm-client slurm-wlm-basic-plugins
  need_made guest_kernel
  export GUEST_KERNEL=$made
}

# download PACKAGE... fetches packages and all that they depend on into debs/, as for a machine that has none.
download() {
  mkdir -p debs/partial
  flock "$tools/apt.lock" apt-get update -qq
  apt-get install -qq --download-only --no-install-recommends -o Dir::State::status=/dev/null \
    -o Dir::Cache::archives="$PWD/debs" -o Debug::NoLocking=true -o APT::Sandbox::User=root "$@"
}

# The cloud kernel has NVMe and ext4 built in, so it needs no initrd.
guest_kernel() {
  local package
  flock "$tools/apt.lock" apt-get update -qq
  package=$(apt-cache depends linux-image-cloud-amd64 | grep -oPm1 'Depends: \Klinux-image-\S+')
  apt-get download -qq -o APT::Sandbox::User=root "$package"
  dpkg-deb --extract ./*.deb all
  mv all/boot/vmlinuz-* vmlinuz
  (cd all && find lib/modules -regextype egrep -regex '.*/(modules\..*|(virtio.*|.*failover|button|evdev|autofs4)\.ko)' \
    -exec cp --parents {} .. \;)
  depmod --basedir . "$(ls lib/modules)"
  rm -r all ./*.deb
}

# Unpacking takes seconds, where installing would take minutes. BusyBox stands in for the base system.
small_system() {
  local deb program
  download slurmd munge busybox-static
  for deb in debs/*.deb; do dpkg-deb --extract "$deb" .; done
  rm -r debs usr/share/{doc,man,locale}
  mkdir -p dev proc sys run tmp usr/local/bin var/run
  chroot . /bin/busybox --install -s /bin
  for program in slurmd slurmstepd; do ln -s "$program-wlm" "usr/sbin/$program"; done
  echo root:x:0:0::/:/bin/sh >etc/passwd
  echo root:x:0: >etc/group
}

# prepare_machines fills $BED/root with what all machines have on their disks.
prepare_machines() {
  start_munge
  write_bmc
  write_script new-machine new_machine configure_slurm
  openssl rand -hex 24 >"$BED/agent.token"
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=agent -days 1 \
    -addext "subjectAltName=$(echo DNS:m{1..9} | tr ' ' ,)" -keyout "$BED/agent.key" -out "$BED/agent.pem" 2>/dev/null
  {
    echo "127.0.0.1 localhost $HOSTNAME"
    for number in {1..9}; do echo "10.99.$number.2 m$number"; done
  } >"$BED/hosts"
  mount --bind "$BED/hosts" /etc/hosts

  cp -a "$GUEST_SYSTEM" "$BED/root"
  cp -a "$GUEST_KERNEL/lib/modules" "$BED/root/lib/"
  cp "$BED/hosts" "$BED/root/etc/"
  cp "$BED/munge/key" "$BED/root/etc/munge/munge.key" # this keeps the owner of a file that is there
  install -D -m 600 -t "$BED/root/etc/mapek" "$BED"/agent.{token,pem,key}
}

new_machine() {
  local home=$1 number=$2
  local name=m$number network=10.99.$number chassis_port=$((9100 + number))
  shift 2
  ip tuntap add "tap$number" mode tap
  ip address add "$network.1/24" dev "tap$number"
  ip link set "tap$number" up

  configure_slurm "$home" $((17000 + number)) "SlurmctldHost=localhost($network.1)" \
    SlurmdTimeout=30 DebugFlags=NO_CONF_HASH \
    "NodeName=$name NodeAddr=$network.2 CPUs=1 RealMemory=400" "PartitionName=main Nodes=$name Default=YES State=UP"

  cp -a "$BED/root" "$home/root"
  echo "$name" >"$home/root/etc/hostname"
  install -D -m 644 -t "$home/root/etc/slurm" "$home"/{slurm,cgroup}.conf
  sed -i /^AuthInfo=/d "$home/root/etc/slurm/slurm.conf" # on the machine, MUNGE's socket is in its usual place
  mkdir -p "$home/root$home"/{spool,run,log}
  mke2fs -q -t ext4 -d "$home/root" "$home/disk" 2G >/dev/null
  rm -r "$home/root"

  # The simulator starts this for power on, presses the guest's button for a shutdown, and reports off once it has ended.
  install /dev/stdin "$home/boot" <<END
#!/bin/sh
exec setpriv --pdeathsig KILL qemu-system-x86_64 -accel tcg -m 512 -nodefaults -display none -pidfile $home/qemu.pid \\
  -chardev file,id=console,path=$home/console,append=on -serial chardev:console \\
  -kernel $GUEST_KERNEL/vmlinuz \\
  -append 'root=/dev/nvme0n1 rootwait rw console=ttyS0 quiet no_timer_check net.ifnames=0 address=$network.2/24 $*' \\
  -drive id=disk,file=$home/disk,format=raw,if=none,cache=unsafe -device nvme,drive=disk,serial=$name \\
  -netdev tap,id=net,ifname=tap$number,script=no,downscript=no \\
  -device virtio-net-pci,netdev=net,romfile= \\
  -chardev socket,id=chassis,host=127.0.0.1,port=$chassis_port,reconnect=1 \\
  -device ipmi-bmc-extern,id=bmc,chardev=chassis -device isa-ipmi-kcs,bmc=bmc 2>>$home/console
END
  cat >"$home/chassis.conf" <<END
serial 15 127.0.0.1 $chassis_port codec VM
startcmd "$home/boot"
startnow true
END
}
