"""A file larger than the memory that it is allowed. It needs about 8 GB of disk and of memory."""

import json
import tempfile

import numpy as np
import polars as pl
import timing

import lscover

PART, FEATURES = 1_000_000, 19

if __name__ == "__main__":
    timing.header("rows × columns", "file", "time", "peak memory", "threshold ÷ that in memory − 1")
    for parts in (2, 20):
        values = np.empty((parts * PART, FEATURES + 1))
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            for part in range(parts):
                table = timing.frame(PART, FEATURES, part)
                # NumPy divides with correct rounding, so five decimals hold these numbers.
                own = values[part * PART :][:PART] = np.rint(table.to_numpy() * 1e5) / 1e5
                text = pl.DataFrame(own, schema=table.columns).write_csv(include_header=part == 0)
                file.write(text.encode())
            file.flush()
            size = file.tell()
            run = timing.process("lscover", "fit", file.name, "--response", "y", "--json", runs=1)
        ratio = (
            json.loads(run.output)["threshold"]
            / lscover.certify(values[:, :-1], values[:, -1]).threshold
        )
        shape, memory = f"{parts * PART:,} × {FEATURES + 1}", f"{run.megabytes:.0f} MB"
        timing.row(
            shape, f"{size / 1e9:.2f} GB", timing.shown(run.seconds), memory, f"{ratio - 1:.0e}"
        )
