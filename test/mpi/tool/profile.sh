#!/usr/bin/env bash
# mpiexec --profile writes one page, whose figures are those of a known program.
# shellcheck source=../../tools/common.sh
source "$SRCDIR/test/tools/common.sh"

program=("$BUILDDIR/test/mpi/tool/watched" profiled)
seq 100000 >"a page.html"
prints "" "$MPIEXEC" --profile "a page.html" -n 3 -wdir / "${program[@]}"

run 1 "$MPIEXEC" --profile absent/page.html -n 3 "${program[@]}"
output_has "cannot write $PWD/absent/page.html: No such file or directory"

prints "" flock busy.html "$MPIEXEC" --profile busy.html -n 3 "${program[@]}"
[[ ! -s busy.html && -s $(echo busy.html.*.html) ]] || fail "wrote to a file that was in use"

command -v python3 >/dev/null || skip "no python3"
python3 - <<'END'
import json
import re

page = open("a page.html").read()
assert page.endswith("</html>\n") and page.count("</script>") == 2
assert not re.search(r"src=|href=|url\(", page)
profile = json.loads(re.search(r'id="profile">(.*?)</script>', page, re.S)[1])
assert profile["program"] == "watched" and len(profile["ranks"]) == 3
for number, rank in enumerate(profile["ranks"]):
    calls = {name: figures for name, *figures in rank["calls"]}
    assert calls["MPI_Startall"][:2] == [10, 10 * (4 << number) + 10 * 16], calls
    assert calls["MPI_Bcast"][:2] == [1, 20]
    spent, waited = (sum(figures[i] for figures in calls.values()) for i in (2, 3))
    assert waited <= spent <= rank["time"]
    assert rank["time"] - spent >= 0.3e9 if number == 0 else waited > 0.1e9, rank
    before = [0] * ((number + 1) % 3)
    assert rank["bytes"] == before + [40 << number] and rank["messages"] == before + [10]
    assert rank["sizes"] == [0] * (3 + number) + [10]
    assert '</script><b id="x">\\ & \n' in [name for name, *_ in rank["comms"]]
    assert any(name.startswith("bcast ") for name, *_ in rank["protocols"])
END
