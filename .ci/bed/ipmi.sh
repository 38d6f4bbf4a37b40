# OpenIPMI's simulator stands in for the BMCs. A host is a folder, and its power a file there.

bed_install() {
  need openipmi
}

bed_start() {
  write_bmc
  cat >"$BED/bin/chassis" <<'END'
#!/bin/sh
# A host that has the file "stubborn" ignores its power button.
echo "$*" >>calls
case "$*" in
"get power") echo "power:$(cat power)" ;;
"set power "[01]) echo "$3" >next && mv next power ;;
"set shutdown 1") [ -e stubborn ] || { echo 0 >next && mv next power; } ;;
esac
END
  chmod +x "$BED/bin/chassis"
}

# Tests start and stop BMCs themselves: `bmc PORT` runs one for the host in the current folder.
# If that has a file chassis.conf, its lines say how the simulator switches the host.
write_bmc() {
  cat >"$BED/bmc.emu" <<'END'
mc_setbmc 0x20
mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02
sel_enable 0x20 1000 0x0a
mc_enable 0x20
END
  cat >"$BED/bin/bmc" <<'END'
#!/bin/sh
cat >lan.conf <<CONF
name "bmc"
set_working_mc 0x20
startlan 1
addr 127.0.0.1 $1
priv_limit admin
allowed_auths_callback md5
allowed_auths_user md5
allowed_auths_operator md5
allowed_auths_admin md5
guid a123456789abcdefa123456789abcdef
endlan
$(cat chassis.conf 2>/dev/null || echo "chassis_control \"$BED/bin/chassis\"")
user 2 true "mapek" "s3cret" operator 10 md5
CONF
mkdir -p state
exec ipmi_sim -c lan.conf -f "$BED/bmc.emu" -s state -n
END
  chmod +x "$BED/bin/bmc"
}
