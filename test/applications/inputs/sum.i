/* Rank 0 hands an array down Yorick's tree of ranks, and the tree sums its multiples. */
mp_exec, "if (!mp_rank) ramp = indgen(100000); mp_handout, ramp; sums = mp_handin(ramp * mp_rank)";
if (allof(sums == ramp * mp_size * (mp_size - 1) / 2)) write, "All right";
quit;
