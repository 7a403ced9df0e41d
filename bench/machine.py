"""What Linux says about this machine and its processes."""

import os
import platform
from pathlib import Path

CORES = len(os.sched_getaffinity(0))


def fields(file: str) -> dict[str, str]:
    lines = (line.partition(":") for line in Path(file).read_text().splitlines())
    return {key.strip(): value.strip() for key, _, value in lines}


def processor() -> str:
    info = fields("/proc/cpuinfo")
    if "model name" not in info:
        return f"{CORES} {platform.machine()} cores"
    # A virtual machine's name often leaves the generation out.
    model = f"family {info.get('cpu family')}, model {info.get('model')}"
    return f"{CORES} cores of an {info['model name']} ({model})"


def cpu_seconds(pid: int) -> float:
    """User and system time of all threads: fields 14 and 15 of proc(5)'s stat."""
    after_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(after_name[11]) + int(after_name[12])) / os.sysconf("SC_CLK_TCK")


def resident_bytes(pid: int, peak: bool = False) -> int:
    text = fields(f"/proc/{pid}/status")["VmHWM" if peak else "VmRSS"]
    return int(text.removesuffix("kB")) << 10
