"""Values on a grid, in shades that keep their order in grey."""

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from playfit.report.charts.canvas import Canvas, wrap


def shares(canvas: Canvas, matrix: pd.DataFrame, across: str, up: str) -> None:
    """A labelled matrix of numbers from 0 to 1, each written in its cell."""
    (axes,) = canvas.panels([""], 1, 1.2 + 0.45 * len(matrix))
    axes.imshow(matrix, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(matrix.to_numpy(float)):
        axes.text(column, row, f"{value:.2f}", ha="center", va="center", color="white" if value > 0.55 else "black")
    room = 0.6 * canvas.width / matrix.shape[1]
    axes.set_xticks(range(matrix.shape[1]), [wrap(name, room) for name in matrix.columns], rotation=90 * (room < 0.55))
    axes.set_yticks(range(len(matrix)), [wrap(name, canvas.width / 4) for name in matrix.index])
    axes.set(xlabel=across, ylabel=up)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def surface(canvas: Canvas, loss: pd.DataFrame, label: str, below: tuple[float, str] | None = None) -> None:
    """A loss over two parameters, the index up and the columns across. Cells under `below` are marked and named."""
    (axes,) = canvas.panels([""], 1, min(0.75 * canvas.width, 4))
    values, x, y = np.ma.masked_invalid(loss.to_numpy(float)), loss.columns.to_numpy(float), loss.index.to_numpy(float)
    cap = float(np.quantile(values.compressed(), 0.75))  # so that a few bad fits do not take the whole scale
    mesh = axes.pcolormesh(x, y, values, shading="nearest", cmap="YlGnBu", vmax=cap)
    canvas.figure.colorbar(mesh, label=wrap(label, canvas.figure.get_figheight() - 0.6), extend="max")
    if below and (values < below[0]).any():
        rows, columns = np.nonzero(values < below[0])
        (canvas.entries[below[1]],) = axes.plot(x[columns], y[rows], "ko", markerfacecolor="none")
    row, column = np.unravel_index(values.argmin(), values.shape)
    (canvas.entries["best on the grid"],) = axes.plot(x[column], y[row], "k*", markersize=12)
    axes.set(xlabel=str(loss.columns.name), ylabel=str(loss.index.name))
    axes.xaxis.set_major_locator(MaxNLocator(5))
    canvas.legend()
