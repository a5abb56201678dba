#!/usr/bin/env bash
# one_node_slurm.sh FOLDER COMMAND...: run the command beside a private SLURM with two dummy GPUs,
# and leave its job records in FOLDER/jobs.txt. Start it as root under
# `unshare --net --mount --uts --pid --fork --mount-proc`: nothing outlives it or leaves loopback.
set -euo pipefail
site=$1
shift

hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # without a second address, the resolver finds no IPv4
mkdir -p "$site"/{etc,state,spool}
mount -t tmpfs tmpfs /run
mkdir /run/munge
mknod /run/gpu0 c 1 3
mknod /run/gpu1 c 1 5

cat >"$site/etc/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
StateSaveLocation=$site/state
SlurmdSpoolDir=$site/spool
SlurmctldLogFile=$site/slurmctld.log
SlurmdLogFile=$site/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MinJobAge=3000
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=32000 Gres=gpu:2
PartitionName=short Nodes=ALL Default=YES State=UP
PartitionName=plain Nodes=ALL State=UP
PartitionName=cards Nodes=ALL State=UP
CONF
echo 'Name=gpu File=/run/gpu[0-1]' >"$site/etc/gres.conf"
mount --bind "$site/etc" /etc/slurm # the executor plugin drops SLURM_CONF

(umask 077 && head -c 128 /dev/urandom >/run/munge/key)
munged --force --key-file /run/munge/key --log-file "$site/munged.log" --seed-file /run/munge/seed
slurmctld
slurmd -N localhost
for _ in $(seq 60); do
    [[ $(sinfo --noheader --partition short --format %t 2>/dev/null) == idle ]] && break
    sleep 0.5
done
[[ $(sinfo --noheader --partition short --format %t) == idle ]]

status=0
"$@" || status=$?
scontrol --oneliner show jobs >"$site/jobs.txt"
exit $status
