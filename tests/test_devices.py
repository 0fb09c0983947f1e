import sys

import pytest

from keenmeans import KMeans, segment
from tests.processes import python


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ValueError, match=r"torch is not installed.*keenmeans\[gpu\]"):
        KMeans(1, device="cuda").fit([[0]])
    with pytest.raises(ValueError, match=r"keenmeans\[gpu\]"):
        segment("absent.csv", device="cuda")


@pytest.mark.parametrize("device", ["gpu", "mps", "cuda:", 0])
def test_other_devices_are_refused(device):
    with pytest.raises(ValueError, match="device must be 'cpu', 'cuda'"):
        KMeans(1, device=device).fit([[0]])


def test_work_on_the_processor_never_imports_torch():
    code = (
        "import sys; from keenmeans import *; rows = [[0.0], [1], [5]]; "
        "KMeans(2, device='cpu').fit(rows).predict(rows); segment({'x': [0, 1.5, 5]}, 2); "
        "print({'torch', 'triton'} & set(sys.modules))"
    )
    assert python("-c", code).strip() == "set()"


def test_the_estimator_loads_without_the_table_libraries():
    code = "import sys; from keenmeans import KMeans; print('polars' in sys.modules)"
    assert python("-c", code).strip() == "False"
