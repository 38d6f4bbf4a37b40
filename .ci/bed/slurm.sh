# A Slurm cluster of four nodes, with power saving, which SLURM_CONF points to.
# A test that changes nodes starts one of its own, with `$BED/new-cluster FOLDER PORT SETTING...`.
# One that needs accounting first starts a database and slurmdbd, with `$BED/new-accounting FOLDER PORT SETTING...`.

bed_install() {
  need munge slurmctld slurmd slurm-client slurm-wlm-basic-plugins slurmdbd slurm-wlm-mysql-plugin mariadb-server
}

bed_start() {
  start_munge
  write_script new-cluster new_cluster configure_slurm
  write_script new-accounting new_accounting
  new_cluster "$BED/slurm" 16800 SuspendTime=86400
  export SLURM_CONF=$BED/slurm/slurm.conf
}

start_munge() {
  mkdir "$BED/munge"
  mungekey -c -k "$BED/munge/key"
  munged -f --key-file="$BED/munge/key" --socket="$BED/munge/sock" --pid-file="$BED/munge/pid" \
    --seed-file="$BED/munge/seed" --log-file="$BED/munge/log" --origin=127.0.0.1
}

# configure_slurm FOLDER PORT SETTING... begins a slurm.conf with those settings and the ones that all clusters share.
configure_slurm() {
  local home=$1 port=$2
  shift 2
  mkdir -p "$home"/{state,spool,run,log}
  echo CgroupPlugin=cgroup/v1 >"$home/cgroup.conf"
  printf '%s\n' "$@" >"$home/slurm.conf"
  cat >>"$home/slurm.conf" <<CONF
ClusterName=bed
SlurmctldPort=$port
SlurmUser=root
AuthType=auth/munge
CredType=cred/munge
AuthInfo=socket=$BED/munge/sock
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool/%n
SlurmctldPidFile=$home/run/controller.pid
SlurmdPidFile=$home/run/%n.pid
SlurmctldLogFile=$home/log/controller.log
SlurmdLogFile=$home/log/%n.log
JobCompType=jobcomp/filetxt
JobCompLoc=$home/log/jobs
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=100
SchedulerParameters=sched_interval=1,bf_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
CONF
}

# `FOLDER/power on|off NODES` stands in for the nodes' power, by starting or ending their slurmd.
new_cluster() {
  local home=$1 port=$2 host='NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=16'
  configure_slurm "$@"
  cat >>"$home/slurm.conf" <<CONF
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
GresTypes=fpga
SlurmdTimeout=15
MessageTimeout=5
SuspendProgram=$home/suspend
ResumeProgram=$home/resume
SuspendTimeout=2
ResumeTimeout=120
NodeName=n[1-3] $host Port=[$((port + 1))-$((port + 3))] RealMemory=2000
NodeName=n4 $host Port=$((port + 4)) RealMemory=8000 Features=big Gres=fpga:2
PartitionName=main Nodes=n[1-4] Default=YES State=UP
PartitionName=secret Nodes=n[3-4] Hidden=YES State=UP
CONF

  # slurmctld gives its programs no environment, and no job starts on a slurmd that has its pipes.
  cat >"$home/power" <<SCRIPT
#!/bin/sh
export SLURM_CONF=$home/slurm.conf PATH=/usr/sbin:/usr/bin:/bin
for node in \$(scontrol show hostnames "\$2"); do
  echo "\$1 \$node" >>$home/log/power
  if [ "\$1" = on ]; then
    [ -e $home/run/\$node.pid ] || slurmd \$3 -N \$node </dev/null >/dev/null 2>&1
  elif [ -e $home/run/\$node.pid ]; then
    kill -KILL "\$(cat $home/run/\$node.pid)"
    rm $home/run/\$node.pid
  fi
done
SCRIPT
  printf '#!/bin/sh\nexec %s/power off "$1"\n' "$home" >"$home/suspend"
  # Slurm waits for ever for a node that seems, in whole seconds, to have booted before it was asked to.
  # Only here does slurmd claim a boot (-b). One that ends within a second can, by rounding, pass for two.
  printf '#!/bin/sh\nsleep 2\nexec %s/power on "$1" -b\n' "$home" >"$home/resume"
  chmod +x "$home"/{power,suspend,resume}

  SLURM_CONF=$home/slurm.conf slurmctld </dev/null >/dev/null
  "$home/power" on 'n[1-4]'
  : >"$home/log/power"
  for _ in {1..600}; do
    [ "$(SLURM_CONF=$home/slurm.conf sinfo -h -p main -o '%D %t')" != '4 idle' ] || return 0
    sleep 0.2
  done
  tail "$home"/log/*.log >&2
  return 1
}

# slurmdbd listens on PORT, and its database on the next.
new_accounting() {
  local home=$1 port=$2
  local database=(--no-defaults --user=root --datadir="$home/data" --innodb-log-file-size=8M --innodb-flush-method=nosync)
  shift 2
  mkdir -p "$home/data"
  # With no accounts to check, the server needs none of the tables that take seconds to install.
  mariadbd "${database[@]}" --skip-grant-tables --bind-address=127.0.0.1 --port=$((port + 1)) \
    --socket="$home/database.sock" --pid-file="$home/database.pid" </dev/null >"$home/database.log" 2>&1 &
  for _ in {1..300}; do
    [ ! -S "$home/database.sock" ] || break
    sleep 0.1
  done

  install -m 600 /dev/stdin "$home/slurmdbd.conf" <<CONF
AuthType=auth/munge
AuthInfo=socket=$BED/munge/sock
DbdHost=localhost
DbdAddr=127.0.0.1
DbdPort=$port
SlurmUser=root
PidFile=$home/slurmdbd.pid
LogFile=$home/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort=$((port + 1))
StorageUser=root
$(printf '%s\n' "$@")
CONF
  SLURM_CONF=$home/slurm.conf slurmdbd </dev/null >/dev/null # it reads the slurmdbd.conf beside that file
  for _ in {1..300}; do
    [ -z "$(ss -Hltn "sport = :$port")" ] || return 0
    sleep 0.1
  done
  tail "$home"/*.log >&2
  return 1
}
