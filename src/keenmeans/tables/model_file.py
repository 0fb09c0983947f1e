"""The model file: a ZIP archive of one JSON document and three .npy arrays, with no pickle."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from keenmeans import __version__
from keenmeans.inputs import METRICS
from keenmeans.tables.model import UNASSIGNED, Appraisal, Fitted, Model
from keenmeans.tables.table import check_size

FORMAT, VERSION = "keenmeans", 2  # version 1 lacks only fields that have defaults
_DOCUMENT, _ARRAYS = "model.json", ("centres", "donors", "labels")
_SCORES = {"k", "bic", "calinski_harabasz", "silhouette", "davies_bouldin"}


@dataclass(frozen=True)
class _Heading:
    format: str
    version: int
    written_by: str


@dataclass(frozen=True)
class _Document(_Heading):
    model: Model
    appraisal: Appraisal


def write_model(path: Path, fitted: Fitted, appraisal: Appraisal) -> None:
    document = _Document(FORMAT, VERSION, __version__, fitted.model, appraisal)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(_DOCUMENT, "w", force_zip64=True) as file:
            file.write(msgspec.json.encode(document))
        for name in _ARRAYS:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.lib.format.write_array(file, getattr(fitted, name), allow_pickle=False)


def read_model(path: Path) -> tuple[Fitted, Appraisal]:
    with path.open("rb") as file:
        packed = file.read(2) == b"PK"
        try:
            with zipfile.ZipFile(file) as archive:
                packed = _DOCUMENT in archive.namelist()
                check_size(sum(each.file_size for each in archive.infolist()))
                heading = msgspec.json.decode(archive.read(_DOCUMENT), type=_Heading)
                packed = heading.format == FORMAT
                if packed and heading.version <= VERSION:
                    return _unpack(archive)
        except Exception as error:  # each decompressor and parser has errors of its own
            if packed:
                raise ValueError(f"{path} is cut short or damaged: {error}") from None
    if not packed:
        raise ValueError(f"{path} is not a keenmeans model file.")
    raise ValueError(
        f"{path} has format version {heading.version}, and this keenmeans reads up to {VERSION}. "
        f"Upgrade to keenmeans {heading.written_by} or later."
    )


def _unpack(archive: zipfile.ZipFile) -> tuple[Fitted, Appraisal]:
    document = msgspec.json.decode(archive.read(_DOCUMENT), type=_Document)
    contents = (io.BytesIO(archive.read(f"{name}.npy")) for name in _ARRAYS)
    arrays = (np.lib.format.read_array(each, allow_pickle=False) for each in contents)
    fitted = Fitted(document.model, *arrays)
    if not _consistent(fitted, document.appraisal):
        raise ValueError("its parts don't agree")
    return fitted, document.appraisal


def _consistent(fitted: Fitted, appraisal: Appraisal) -> bool:
    (model, centres, donors, labels), numbers = fitted, fitted.numbers
    k, columns = centres.shape
    width = sum(each.width for each in model.preparation.encoders) or columns
    per_segment = [*appraisal.measures.values()]
    per_segment += [each for line in model.profile.lines for each in (line.values, line.contrasts)]
    return bool(
        all(each.dtype in ("f4", "f8") and np.isfinite(each).all() for each in (centres, donors))
        and (k, width, donors.shape[1:]) == (len(numbers), columns, (columns,))
        and min(k, columns, len(donors)) > 0
        and (np.diff(numbers, prepend=UNASSIGNED) > 0).all()
        and labels.dtype == np.int32
        and labels.shape == (model.summary.rows,)
        and model.summary.metric in METRICS
        and all(each.unit > 0 for each in model.preparation.amounts)
        and all(len(each) == k for each in per_segment)
        and (model.handicaps is None or len(model.handicaps) == k)
        and (model.cutoff is None or model.cutoff >= 0)
        and appraisal.scores.keys() >= _SCORES
        and len({len(each) for each in appraisal.scores.values()}) == 1
    )
