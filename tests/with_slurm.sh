#!/usr/bin/env bash
# Runs a command beside a one-node Slurm on loopback, with two fake GPUs. Needs root, slurm-wlm and munge.
set -euo pipefail
home=$(mktemp -d)
chmod 755 "$home"
export SLURM_CONF=$home/slurm.conf SPILAB_TEST_SLURM=1
node=$(hostname -s)
printf 'Name=gpu File=/dev/%s Flags=nvidia_gpu_env\n' null zero >"$home/gres.conf"
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$node(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthInfo=socket=$home/munge.socket,cred_expire=5
SlurmUser=root
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
KillWait=3
GresTypes=gpu
NodeName=$node NodeAddr=127.0.0.1 CPUs=8 Gres=gpu:2
PartitionName=main Nodes=$node Default=YES State=UP
CONF

pids=()
stop() {
    scancel --me || true
    kill "${pids[@]}"
    wait
    rm -rf "$home"
}
trap stop EXIT
mungekey --create --keyfile="$home/munge.key"
munged --foreground --force --key-file="$home/munge.key" --socket="$home/munge.socket" \
    --pid-file="$home/munge.pid" --seed-file="$home/munge.seed" 2>"$home/munge.log" &
pids+=($!)
until [ -S "$home/munge.socket" ]; do sleep 0.1; kill -0 "${pids[0]}"; done
for daemon in slurmctld slurmd; do
    "$daemon" -D >"$home/$daemon.log" 2>&1 &
    pids+=($!)
done
for _ in $(seq 100); do
    [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ] && break
    sleep 0.3
done
"$@" || { tail -n 20 "$home"/*.log; exit 1; }
