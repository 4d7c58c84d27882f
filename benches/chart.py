#!/usr/bin/env python3
"""Draw the seconds that `run.py --json` wrote: `chart.py seconds.json > docs/performance.svg`."""

import json
import math
import sys
from pathlib import Path

LEFT, STEP, DOUBLING, LOWEST, HIGHEST = 250, 17, 80, -1, 5
COLOURS = {"duckdb": "#c99700", "polars": "#2a6fdb", "datafusion": "#c2412d"}


def x_of(ratio: float) -> float:
    return LEFT + DOUBLING * (min(max(math.log2(ratio), LOWEST), HIGHEST) - LOWEST)


def main() -> None:
    jobs = json.loads(Path(sys.argv[1]).read_text())
    width, bottom = x_of(2**HIGHEST) + 40, 60 + STEP * len(jobs)
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 10}" '
        'font-family="sans-serif" font-size="12">'
    )
    print('<rect width="100%" height="100%" fill="white"/>')
    print('<text x="10" y="20" font-weight="bold">Time of each peer / time of selex (capped at 32x)</text>')
    for at, (peer, colour) in enumerate(COLOURS.items()):
        print(f'<text x="{width - 290 + 90 * at}" y="20" fill="{colour}">&#9679; {peer}</text>')
    for ratio in (2**power for power in range(LOWEST, HIGHEST + 1)):
        print(f'<path d="M{x_of(ratio)} 50V{bottom}" stroke="{"black" if ratio == 1 else "#ddd"}"/>')
        print(f'<text x="{x_of(ratio)}" y="44" text-anchor="middle">{ratio:g}x</text>')
    for row, (name, seconds) in enumerate(jobs.items()):
        y = 62 + STEP * row
        print(f'<text x="{LEFT - 12}" y="{y + 4}" text-anchor="end">{name}</text>')
        for peer in (peer for peer in COLOURS if peer in seconds):
            print(f'<circle cx="{x_of(seconds[peer] / seconds["selex"]):.0f}" cy="{y}" r="4" fill="{COLOURS[peer]}"/>')
    print("</svg>")


if __name__ == "__main__":
    main()
