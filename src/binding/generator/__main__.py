import sys
from pathlib import Path

from .constants import c_macros, read_constants

top = Path(sys.argv[1])
sections = read_constants(top / "src/binding/constants.def")
for name in ("mpi", "mpix"):
    text = (top / f"include/{name}.h.in").read_text()
    text = text.replace("@constants@", c_macros(sections, name.upper() + "_"))
    Path("include").mkdir(exist_ok=True)
    Path(f"include/{name}.h").write_text(text.replace("@procedures@", "").replace("@version@", sys.argv[2]))
