# An OAR server, its database, and three nodes of two cores. Each node is an sshd on an address of its own.
# `$BED/power on|off NAME` starts or ends a node, the `server` or the `database`.
#
# Every node is this machine, and Debian's sleep hook halts a node. So OAR sees a copy of /etc/oar
# whose hooks only write to $BED/log/hooks.

bed_install() {
  need postgresql openssh-server oar-server oar-server-pgsql oar-node oar-user oar-user-pgsql
}

bed_start() {
  mkdir -m 1777 "$BED"/{log,run,jobs}
  oar_hide_machine
  oar_configure
  oar_check_hooks
  oar_write_power

  install -d -o postgres "$BED/pg"
  (cd / && runuser -u postgres -- "$(oar_postgres)/initdb" --no-sync -A trust -D "$BED/pg") >/dev/null
  "$BED/power" on database
  (cd / && PGHOST=$BED/pg PGPORT=15432 oar-database --create --db-admin-user=postgres --db-admin-pass=none -y) >"$BED/log/setup"
  for core in 0 1; do
    oarnodesetting -a -h n1 -h n2 -h n3 -p cpuset=$core >>"$BED/log/setup"
  done
}

oar_postgres() { printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1; }

# OAR's programs have their paths built in, so copies are mounted over them.
oar_hide_machine() {
  local path
  own_etc
  for path in /etc/oar /var/lib/oar /usr/lib/oar/schedulers; do
    mkdir -p "$BED${path%/*}"
    cp -aL "$path" "$BED$path"
    mount --bind "$BED$path" "$path"
  done
  mount -t tmpfs -o mode=755 run /run
  mkdir /run/sshd
  printf '127.0.0.1%d n%d\n' 1 1 2 2 3 3 >>/etc/hosts
  echo "bed:x:61000:65534::$BED/jobs:/bin/bash" >>/etc/passwd # root may not submit jobs
}

oar_configure() {
  rm /etc/oar/{oar_phoenix.pl,job_resource_manager*.pl}
  printf '#!/bin/sh\nsed "s/^/sleep /" >>%s/log/hooks\n' "$BED" >/etc/oar/shut_down_nodes.sh
  printf '#!/bin/sh\nsed "s/^/wake /" >>%s/log/hooks\n' "$BED" >/etc/oar/wake_up_nodes.sh
  cat >/etc/oar/oar.conf <<CONF
DB_TYPE="Pg"
DB_HOSTNAME="127.0.0.1"
DB_PORT="15432"
DB_BASE_NAME="oar"
DB_BASE_LOGIN="oar"
DB_BASE_PASSWD="bed"
DB_BASE_LOGIN_RO="oar_ro"
DB_BASE_PASSWD_RO="bed"
SERVER_HOSTNAME="localhost"
SERVER_PORT="6666"
OARSUB_DEFAULT_RESOURCES="/resource_id=1"
OARSUB_NODES_RESOURCES="network_address"
LOG_LEVEL="2"
LOG_FILE="$BED/log/oar"
OAR_RUNTIME_DIRECTORY="/var/lib/oar"
DEPLOY_HOSTNAME="n1"
COSYSTEM_HOSTNAME="n1"
DETACH_JOB_FROM_SERVER="1"
OPENSSH_CMD="/usr/bin/ssh -p 6667 -e none"
FINAUD_FREQUENCY="0"
PINGCHECKER_SENTINELLE_SCRIPT_COMMAND="/usr/lib/oar/sentinelle.pl -t 30 -w 20"
SCHEDULER_MIN_TIME_BETWEEN_2_CALLS="0"
SCHEDULER_JOB_SECURITY_TIME="1"
SCHEDULER_RESOURCE_ORDER="state_num ASC, available_upto DESC, network_address ASC, resource_id ASC"
ENERGY_SAVING_INTERNAL="no"
SCHEDULER_NODE_MANAGER_WAKE_UP_CMD="/etc/oar/wake_up_nodes.sh"
SCHEDULER_NODE_MANAGER_SLEEP_CMD="/etc/oar/shut_down_nodes.sh"
SCHEDULER_NODE_MANAGER_IDLE_TIME="1"
SCHEDULER_NODE_MANAGER_SLEEP_TIME="1"
CONF

  # A scheduler for tests to catch in mid-round: it has decided, and says so once $BED/run/hold has gone.
  cat >/usr/lib/oar/schedulers/held <<SCRIPT
#!/bin/sh
decided=\$(/usr/lib/oar/schedulers/oar_sched_gantt_with_timesharing_and_fairsharing_and_quotas "\$@")
touch $BED/run/decided
while [ -e $BED/run/hold ]; do sleep 0.1; done
echo "\$decided"
SCRIPT
  chmod +x /usr/lib/oar/schedulers/held
}

oar_check_hooks() {
  if ! [ /etc/oar -ef "$BED/etc/oar" ] ||
    grep -rE '^[^#]*\b(halt|poweroff|shutdown|reboot|systemctl|telinit|ipmitool)\b' /etc/oar ||
    grep -E '^[^#]*(_MANAGER_.*_CMD|_EXEC_FILE)' /etc/oar/oar.conf | grep -vE '="/etc/oar/(wake_up|shut_down)_nodes.sh"$'; then
    echo "not starting OAR: one of its hooks could halt this machine" >&2
    return 1
  fi
}

oar_write_power() {
  cat >"$BED/power" <<SCRIPT
#!/bin/bash
set -eu
cd /
pid=$BED/run/\$2.pid
database() { /usr/sbin/runuser -u postgres -- $(oar_postgres)/pg_ctl -s -D $BED/pg "\$@"; }
# Each leads a process group, so that its children end with it.
start() { [ -e \$pid ] || { setsid "\$@" </dev/null >>$BED/log/daemons 2>&1 & echo \$! >\$pid; }; }
echo "\$1 \$2" >>$BED/log/power
case "\$1 \$2" in
"on database") database status >/dev/null || database -l $BED/pg/log -o "-p 15432 -h 127.0.0.1 -k $BED/pg -F" start ;;
"off database") database -m fast stop ;;
"on server") start /usr/sbin/Almighty ;;
"on n"[1-3]) start /usr/sbin/sshd -D -f /etc/oar/sshd_config -o ListenAddress=\$2 -o PidFile=none ;;
"off "*) [ ! -e \$pid ] || { kill -KILL -- "-\$(cat \$pid)"; rm \$pid; } ;;
*) exit 64 ;;
esac
SCRIPT
  chmod +x "$BED/power"
}
