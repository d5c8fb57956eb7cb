#!/bin/bash
# A long run on 8 nodes with 4 GPUs each. Submit it again to go on from its last checkpoint.
#SBATCH --job-name=semipic
#SBATCH --nodes=8
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=02:00:00
#SBATCH --signal=USR1@300
set -euo pipefail

# Every rank sees the node's GPUs and takes the one of its node-local number.
export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK

out=scaling_32
resume=()
[[ -f $out/run.json ]] && resume=(--resume)

# Five minutes before the limit, USR1 makes the run write a checkpoint and end with status 4.
srun --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" \
  build/bin/semipic run experiments/cases/scaling.json --out "$out" "${resume[@]}" \
  --set constants.n=64 --set constants.ppc=448 --set constants.px=4 --set constants.py=4 --set constants.pz=2 \
  --set time.steps=100000 --set output.checkpoint_every=20000
