"""machine.py BUILD FIGURES: records this machine, and the compiler of the folder BUILD, in FIGURES."""
import os
import platform
import re
import sys
from pathlib import Path

FILE = "machine.txt"
COMPILERS = {"GNU": "gcc", "Clang": "clang"}


def processor(cpuinfo):
    """A virtual machine may hide the name of its model, so this gives the number too."""
    facts = dict(re.findall(r"^(.+?)\s*: (.*)$", cpuinfo, re.MULTILINE))
    text = re.sub(r"\((R|TM)\)", "", facts.get("model name", platform.machine()))
    if {"cpu family", "model", "cpu MHz"} <= facts.keys():
        gigahertz = float(facts["cpu MHz"]) / 1000
        text += f" (family {facts['cpu family']}, model {facts['model']}) at {gigahertz:.1f} GHz"
    return text + (", in a virtual machine" if "hypervisor" in facts.get("flags", "").split() else "")


def compiler(build):
    path = max(build.glob("CMakeFiles/*/CMakeCXXCompiler.cmake"), key=os.path.getmtime)
    facts = dict(re.findall(r'^set\(CMAKE_CXX_COMPILER_(\w+) "(.*)"\)', path.read_text(), re.MULTILINE))
    return f"{COMPILERS.get(facts['ID'], facts['ID'])} {facts['VERSION']}"


def read(folder):
    """The name and the text of each fact that has been recorded."""
    path = folder / FILE
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return [line.split("\t") for line in lines]


def main(build, folder):
    model = processor(Path("/proc/cpuinfo").read_text())
    cores = len(os.sched_getaffinity(0))
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2 ** 30
    facts = {"Machine": f"{model}; {cores} core{'s' * (cores > 1)} and {gigabytes:.0f} GB of memory",
             "System": platform.freedesktop_os_release()["PRETTY_NAME"],
             "Compiler": compiler(build)}
    (folder / FILE).write_text("".join(f"{name}\t{text}\n" for name, text in facts.items()), encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
