"""The engine suite's picture."""

import io
import math

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from bench.contenders import TITLES
from bench.indexes import sixhop
from bench.libraries import PEERS
from bench.results import Results

COLUMNS = 3
PANEL_INCHES = 3.4
RECALL_TICKS = (0.9, 0.95, 0.98, 0.99)
# The shares of misses at the two ends of the recall axis, which is logarithmic in them.
MISS_RANGE = (0.13, 0.006)
# Told apart with any colour vision (Okabe and Ito), and a grey.
COLOURS = ("#0072b2", "#009e73", "#e69f00", "#56b4e9", "#cc79a7", "#999999", "#b8a900", "#000000")
SIXHOP_COLOUR = "#d55e00"
DASHES = ("-", "--", ":")


def styles() -> dict[str, dict[str, object]]:
    """One colour for each library, and one kind of dash for each of its variants."""
    groups = {SIXHOP_COLOUR: list(sixhop.TITLES)}
    modules = dict.fromkeys(peer.module for peer in PEERS.values())
    for colour, module in zip(COLOURS, modules, strict=True):
        groups[colour] = [name for name, peer in PEERS.items() if peer.module == module]
    return {
        name: {"color": colour, "linestyle": dash, "linewidth": 1 if name in PEERS else 2}
        for colour, names in groups.items()
        for name, dash in zip(names, DASHES, strict=False)
    }


def recall_against_speed(results: Results) -> str:
    """An SVG with a panel for each data set, and one for the legend."""
    columns = min(COLUMNS, len(results) + 1)
    rows = math.ceil((len(results) + 1) / columns)
    figure = Figure((columns * PANEL_INCHES, rows * PANEL_INCHES), layout="constrained")
    lines = {}
    for place, (data, result) in enumerate(results, 1):
        axes = figure.add_subplot(rows, columns, place, xscale="log", yscale="log")
        for name, speeds in result["speeds"].items():
            misses = [1 - reached for reached, _ in speeds["curve"]]
            rates = [rate for _, rate in speeds["curve"]]
            (lines[name],) = axes.plot(misses, rates, **styles()[name])
        axes.set_title(data.title, fontsize="medium", parse_math=False)
        axes.set(xlabel="Recall@10", ylabel="Queries a second", xlim=MISS_RANGE)
        axes.set_xticks([1 - tick for tick in RECALL_TICKS], map(str, RECALL_TICKS))
        axes.set_xticks([], minor=True)
        axes.yaxis.set(
            major_locator=LogLocator(subs=(1, 2, 5)),
            major_formatter=EngFormatter(sep=""),
            minor_formatter=NullFormatter(),
        )
        axes.grid(alpha=0.3)
    names = [name for name in TITLES if name in lines]
    legend = figure.add_subplot(rows, columns, len(results) + 1)
    legend.set_axis_off()
    handles, labels = [lines[name] for name in names], [TITLES[name] for name in names]
    legend.legend(handles, labels, loc="center", frameon=False, fontsize="small", handlelength=3)

    text = io.StringIO()
    # Text stays text, and the same results give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "sixhop"}):
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date"]))
    return text.getvalue()
