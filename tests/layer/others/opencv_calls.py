"""Calls OpenCV on UMats, which are images in OpenCL buffers, and prints a hash of each result."""

import hashlib
import os
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

# OpenCV's types do not say that its functions take and give UMats.
Image = Any

CALLS: dict[str, Callable[[Image, Image], Image]] = {
    "add": cv2.add,
    "absdiff": cv2.absdiff,
    "weighted": lambda a, b: cv2.addWeighted(a, 0.25, b, 0.75, 3),
    "blur": lambda a, _: cv2.GaussianBlur(a, (5, 5), 1.2),
    "median": lambda a, _: cv2.medianBlur(a, 3),
    "sobel": lambda a, _: cv2.Sobel(a, cv2.CV_16S, 1, 0),
    "resize": lambda a, _: cv2.resize(a, (50, 70)),
    "threshold": lambda a, _: cv2.threshold(a, 100, 255, cv2.THRESH_BINARY)[1],
    "equalise": lambda a, _: cv2.equalizeHist(a),
    "dilate": lambda a, _: cv2.dilate(a, np.ones((3, 3), np.uint8)),
    "colour": lambda a, _: cv2.cvtColor(a, cv2.COLOR_GRAY2BGR),
    "part": lambda a, b: cv2.add(cv2.UMat(a, (8, 40), (4, 68)), cv2.UMat(b, (0, 32), (9, 73))),
    "chain": lambda a, b: cv2.transpose(cv2.flip(cv2.bitwise_xor(cv2.subtract(a, b), a), 1)),
}


def main() -> None:
    os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":GPU|CPU:0")  # By default it takes no CPU.
    if not cv2.ocl.useOpenCL():
        raise SystemExit("OpenCV does not use OpenCL")
    pixels: Image = np.random.default_rng(1).integers(0, 256, (32, 96, 128), dtype=np.uint8)
    images = [cv2.UMat(each) for each in pixels]
    for name, call in CALLS.items():
        digest = hashlib.sha256()
        for _ in range(10):
            for result in [call(a, b) for a, b in zip(images, images[1:])]:
                digest.update(result.get().tobytes())
        print("result of", name, digest.hexdigest())


if __name__ == "__main__":
    main()
