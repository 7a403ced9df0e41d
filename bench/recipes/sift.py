"""SIFT descriptors of the photographs among Debian's desktop wallpapers."""

import subprocess
from pathlib import Path

import cv2
import numpy as np

from bench.recipes import Rows, hold_out_queries

PACKAGES = [
    "gnome-backgrounds",
    "mate-backgrounds",
    "plasma-workspace-wallpapers",
    "ukui-wallpapers",
]
# Smaller files are previews and plain gradients.
MIN_FILE_BYTES = 200_000
MAX_SIDE_PIXELS = 2_600
# A tenth of OpenCV's default, since wallpapers are soft.
CONTRAST_THRESHOLD = 0.004


def motif(path: Path) -> str:
    """What the sizes of one picture share: Plasma's folder, or the name up to its size."""
    folder, in_plasma_layout, _ = str(path).partition("/contents/")
    return folder if in_plasma_layout else path.name.partition("_")[0]


def photographs() -> list[Path]:
    """One file for each motif, because its other sizes would give near copies."""
    listing = subprocess.check_output(["dpkg-query", "--listfiles", *PACKAGES], text=True)
    chosen: dict[str, Path] = {}
    for path in sorted(map(Path, listing.splitlines())):
        if path.suffix == ".jpg" and not path.is_symlink() and path.stat().st_size > MIN_FILE_BYTES:
            chosen.setdefault(motif(path), path)
    return list(chosen.values())


def describe(path: Path) -> Rows:
    grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if grey is None:
        raise OSError(f"OpenCV cannot read {path}")
    factor = min(1.0, MAX_SIDE_PIXELS / max(grey.shape))
    grey = cv2.resize(grey, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
    sift = cv2.SIFT.create(contrastThreshold=CONTRAST_THRESHOLD)
    _, descriptors = sift.detectAndCompute(grey, None)
    # OpenCV gives None for a picture without key points.
    rows = np.asarray([] if descriptors is None else descriptors, np.uint8)
    return rows.reshape(-1, sift.descriptorSize())


def make() -> tuple[Rows, Rows]:
    return hold_out_queries(np.concatenate([describe(path) for path in photographs()]))
