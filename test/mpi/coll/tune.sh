#!/usr/bin/env bash
# mpitune's predictions and measurements, and the tables that it writes for DCMF_TUNING.
# shellcheck source=../../tools/common.sh
source "$SRCDIR/test/tools/common.sh"
mpitune=$BUILDDIR/src/tune/mpitune
chosen=$BUILDDIR/test/mpi/coll/chosen
unset DCMF_RANKS_PER_NODE

# predicts MICROSECONDS PROTOCOL ARGUMENT...
predicts() {
    run 0 "$mpitune" --all --machine machine "${@:3}"
    grep -Eq "^ +$2 +$1\$" <<<"$output" || fail "$2 does not take $1 in: $output"
}

# By hand: log2(ranks) rounds of 10 us. Folding the job onto one node must not change that.
echo 'latency = 10e-6' >machine
predicts 30.00 binom -n 8 -c barrier
predicts 160.00 binom -n 64K -c allreduce -s 8 --per-node 1
predicts 70.00 mpich-ring -n 8 -c bcast -s 8

# With its envelope a block takes 1 us, and each node's 2 ranks send 2 x 6 of them down one link.
printf 'bandwidth = 1e9\nranks-per-node = 2\nasync-small-thresh = 4096' >machine
predicts 12.00 mpich-direct -n 8 -c alltoall -s 984

# Two ways round a ring of 5: each link carries 1 + 2 blocks.
printf 'bandwidth = 1e9\ntorus = 5\nasync-small-thresh = 4096' >machine
predicts 3.00 torus -n 5 -c alltoall -s 984

# Thousands of ranks, whose nodes do not all do the same: one item cannot be halved.
printf 'latency = 10e-6\nasync-small-thresh = 4096' >wide
run 0 "$mpitune" -a -m wide -n 2K -c allreduce -s 8
grep -Eq '^ +mpich-halving 16 +60.00$' <<<"$output" || fail "3 levels up and 3 down: $output"

# Here only the global interrupt and the tree are fast, and a job then follows the table.
printf 'latency = 1e-3\ntree-latency = 1e-6\ngi-latency = 1e-6\nranks-per-node = 2' >'a<b'
run 0 "$mpitune" -m 'a<b' -n 4,16 -c bcast,allreduce -s 8,1K -o table -p plot.svg
run 0 python3 -c 'import xml.dom.minidom as x; print(x.parse("plot.svg").toxml())'
output_has "predicted from a&lt;b"
job() { DCMF_RANKS_PER_NODE=2 "$MPIEXEC" -n 4 "$chosen" "$@"; }
export -f job
export chosen
DCMF_TUNING=table prints tree bash -c 'job bcast 8'

frozen=$SRCDIR/test/mpi/coll/format-1.table
DCMF_TUNING=$frozen prints "mpich-halving mpich-halving ring" bash -c 'job allreduce 8 1024 2048'
DCMF_TUNING=$frozen prints "binom rect-chain" bash -c 'job bcast 16 20'

# The first rule that matches and can serve wins. Variables outrank it.
printf '\xef\xbb\xbfMeridian-Tuning 1\r\n# remark\r\n\r\n' >table
cat >>table <<'END'
collective,ranks,per-node,bytes,protocol,radix
allreduce,5-,*,*,pipe,
allreduce  *  3   *      pipe
allreduce  4  2   16     default
MPI_Allreduce 2-4 * 8-1K mpich-halving 3  # remark
allreduce  *  *   2K-    RING
END
printf 'bcast * * * rect-chain' >>table
export DCMF_TUNING=table
default=$(DCMF_TUNING='' job allreduce 16 1032)
prints "mpich-halving $default mpich-halving ring" bash -c 'job allreduce 8 16 1032 1024 2048'
DCMF_ALLREDUCE=BINOM prints binom bash -c 'job allreduce 8'
DCMF_BCAST=NORECT run 0 bash -c 'job bcast 8'
[[ $output != rect* ]] || fail "NORECT has not outranked the table"
prints "rect-chain" "$MPIEXEC" -n 2 "$chosen" bcast 8

# refuses CAUSE TEXT
refuses() {
    printf '%b' "$2" >table
    output=$("$chosen" bcast 8 2>&1) && fail "accepted: $2"
    output_has "DCMF_TUNING: table, $1"
}
refuses 'line 1: a table begins with "meridian-tuning 1"' ''
refuses 'line 2: a table begins with' '\nbcast * * * tree'
refuses 'line 1: format 2 needs a later release' 'meridian-tuning 2'
refuses 'line 1: this is not plain text' 'm\0e\0'
mark='meridian-tuning 1\n'
refuses 'line 2: there is no collective "bcas"' "${mark}bcas * * * tree"
refuses 'line 2: the columns must be' "${mark}collective bytes ranks per-node protocol"
refuses 'line 3: it has 4 fields' "$mark\nbcast * * tree"
refuses 'line 2: bytes is "1.5K"' "${mark}bcast * * 1.5K tree"
refuses 'line 2: ranks is "-4"' "${mark}bcast -4 * * tree"
refuses 'line 2: ranks is 8-4, which ends before' "${mark}bcast 8-4 * * tree"
refuses 'line 2: bcast has no protocol "pipe"' "${mark}bcast * * * pipe"
refuses 'line 2: binom takes no radix' "${mark}bcast * * * binom 4"
refuses 'line 2: radix is "17"' "${mark}bcast * * * mpich-tree 17"
output=$(DCMF_TUNING=missing "$chosen" bcast 8 2>&1) && fail "accepted a missing table"
output_has "DCMF_TUNING: cannot read missing: No such file"

# Ranks compare what their tables say, not how they are saved.
printf 'meridian-tuning 1\nbcast * * * binom\n' >table
printf 'meridian-tuning 1\r\nBCAST;*;*;*;BINOM # the same' >same
printf 'meridian-tuning 1\nbcast * * * tree\n' >other
prints binom "$MPIEXEC" -n 1 "$chosen" bcast 8 : -n 1 env DCMF_TUNING=same "$chosen" bcast 8
for other in other ''; do
    output=$("$MPIEXEC" -n 1 "$chosen" bcast 8 : -n 1 env DCMF_TUNING=$other "$chosen" bcast 8 2>&1) &&
        fail "ranks with different tables ran"
    output_has "DCMF_TUNING gives"
done

run 0 "$MPIEXEC" -n 2 "$mpitune" -a -c barrier,allreduce -s 64 -o table
output_has "lockbox-butterfly"
output_has "mpich-halving"
run 0 "$MPIEXEC" -n 2 "$chosen" allreduce 64

run 1 "$mpitune" -m machine -n 65537
output_has "from 2 to 65536"
run 1 "$mpitune" -m machine -n 6
output_has "6 ranks do not fit the torus"
run 1 "$mpitune" -m machine -n 4 -o missing/table
output_has "cannot write missing/table"
run 1 "$mpitune"
output_has "use mpiexec"
