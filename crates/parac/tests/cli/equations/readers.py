"""Reads what box.deq and ring.deq write, with NumPy, VTK and Pillow."""

import sys

import numpy as np
from PIL import Image
from vtkmodules.vtkIOXML import (
    vtkXMLImageDataReader,
    vtkXMLReader,
    vtkXMLRectilinearGridReader,
)

X, Y, Z = np.ix_(np.linspace(0, 1, 81), np.linspace(1, 3, 71), np.linspace(-1, 0, 61))


def points(reader: vtkXMLReader, path: str, name: str) -> np.ndarray:
    """Rows of x, y, z and the value, at up to about a thousand points."""
    reader.SetFileName(path)
    reader.Update()
    grid = reader.GetOutput()
    values, count = grid.GetPointData().GetArray(name), grid.GetNumberOfPoints()
    chosen = range(count - 1, -1, -(1 + count // 1000))
    return np.array([(*grid.GetPoint(it), values.GetValue(it)) for it in chosen])


def prepare() -> None:
    np.save("columns.npy", np.asfortranarray(X * Y * Z))


def check() -> None:
    assert np.allclose(np.load("box.npy"), X + 10 * Y + 100 * Z)
    x, y, z, u = points(vtkXMLImageDataReader(), "box.vti", "u").T
    assert np.allclose(u, x + 10 * y + 100 * z) and np.allclose(
        [x[0], y[0], z[0]], [1, 3, 0]
    )
    assert np.array_equal(
        points(vtkXMLImageDataReader(), "box.vti", "u < 0")[:, 3], u < 0
    )

    picture = np.asarray(Image.open("box.png")).astype(int)
    is_coloured = picture.max(axis=2) - picture.min(axis=2) > 30
    rows, columns = (np.flatnonzero(is_coloured.any(axis=it)) for it in (1, 0))
    map_and_bar = np.split(columns, 1 + np.flatnonzero(np.diff(columns) > 1))
    assert [len(it) for it in map_and_bar] == [512, 20]
    for part in map_and_bar:
        assert picture[rows[0], part[0], 1] > 220 and picture[rows[-1], part[0], 1] < 20
    is_black = (picture == 0).all(axis=2)
    for labels in (
        is_black[rows[-1] + 8 :],
        is_black[:, : columns[0] - 8],
        is_black[:, columns[-1] + 8 :],
    ):
        assert labels.sum() > 100

    ring = np.load("ring.npy")
    assert ring.dtype == np.float32
    assert np.allclose(
        ring, np.add.outer(np.linspace(0, 1, 5) ** 2, [0, 1 / 3, 2 / 3, 0])
    )
    x, y, _, u = points(vtkXMLRectilinearGridReader(), "ring.vtr", "u").T
    assert len(u) == 20 and np.allclose(u, x + y % 1)
    x, y, u, twice = np.loadtxt("ring.csv", delimiter=",", skiprows=1).T
    assert np.allclose(u, x + y % 1) and np.array_equal(
        np.float32(twice), 2 * ring.ravel()
    )


{"prepare": prepare, "check": check}[sys.argv[1]]()
