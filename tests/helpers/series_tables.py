"""Time series as raw tables."""

import numpy as np
import pandas as pd
from Orange.data.pandas_compat import table_from_frame


def make_series_frame(values, frequency="D", start="2021-01-04", **columns):
    """Return a frame of `date` and `y`, or of `y_min` and `y_max` for (row_count, 2) `values`."""
    values = np.asarray(values, dtype=float)
    targets = {"y": values} if values.ndim == 1 else {"y_min": values[:, 0], "y_max": values[:, 1]}
    dates = pd.date_range(start, periods=len(values), freq=frequency)
    return pd.DataFrame({"date": dates, **targets, **columns})


def convert_frames(*frames):
    """Concatenate `frames` into an Orange table."""
    return table_from_frame(pd.concat(frames, ignore_index=True))


def make_shop_table(names, day_count=60):
    """Return daily ranges with a weekly season, around 100 times each shop's position."""
    rng, frames = np.random.default_rng(0), []
    for position, name in enumerate(names, 1):
        center = 100 * position + 20 * (np.arange(day_count) % 7 == 5) + rng.normal(size=day_count)
        frames.append(make_series_frame(np.c_[center - 5, center + 5], shop=name))
    return convert_frames(*frames)
