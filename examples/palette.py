"""Reduce a photo to 16 colours: python examples/palette.py OUT.png [PHOTO]"""

import sys

import numpy as np
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_image

from keenmeans import KMeans

out, *given = sys.argv[1:]
if given:
    photo = np.asarray(ImageOps.exif_transpose(Image.open(given[0])).convert("RGB"))
else:
    photo = load_sample_image("china.jpg")

pixels = photo.reshape(-1, 3)  # uint8 is clustered as it is
model = KMeans(16, random_state=0).fit(pixels)
palette = model.cluster_centers_.round().astype(np.uint8)

picture = Image.fromarray(model.labels_.astype(np.uint8).reshape(photo.shape[:2]))
picture.putpalette(palette.tobytes())
picture.save(out)

for colour, count in zip(palette, np.bincount(model.labels_, minlength=16), strict=True):
    print(f"#{colour.tobytes().hex()} {count / len(pixels):6.1%}")
print(f"Root mean square error: {np.sqrt(model.inertia_ / pixels.size):.1f} of 255")
