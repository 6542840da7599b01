"""Narrows a photograph by removing its dullest seams. Usage: resize_by_seams.py OUT.png [IN]

It needs scipy and scikit-image. The default photograph is NASA's, which scikit-image ships.
"""

import sys
from typing import Any

import numpy as np
import pygridpath as gp
from numpy.typing import NDArray
from scipy.ndimage import sobel
from skimage import data, io

DULLEST = gp.Descent(objective="min")


def narrow(photo: NDArray[np.uint8], seams: int) -> NDArray[np.uint8]:
    luma = np.array([0.2125, 0.7154, 0.0721], np.float32)
    grey = (photo @ luma).astype(np.uint8).astype(np.float32)
    for _ in range(seams):
        # A seam runs through the energy, which is high at edges, and not through the photograph.
        energy = np.abs(sobel(grey, axis=0)) + np.abs(sobel(grey, axis=1))
        solution = DULLEST.solve(energy)
        assert solution
        kept = np.arange(grey.shape[1]) != solution.min.cols[:, None]
        photo, grey = without(photo, kept), without(grey, kept)
    return photo


def without(picture: NDArray[Any], kept: NDArray[np.bool_]) -> NDArray[Any]:
    rows, cols, *channels = picture.shape
    return picture[kept].reshape(rows, cols - 1, *channels)


if __name__ == "__main__":
    photo = io.imread(sys.argv[2])[..., :3] if len(sys.argv) > 2 else data.astronaut()
    narrowed = narrow(photo, photo.shape[1] // 5)
    io.imsave(sys.argv[1], narrowed)
    print(f"{photo.shape[1]} columns became {narrowed.shape[1]}")
