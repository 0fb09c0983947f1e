"""These run on a GPU if there is one, and otherwise in Triton's interpreter."""

import os

import pytest
import torch

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"
    torch.set_num_threads(1)


@pytest.fixture
def card():
    return torch.device("cuda:0" if torch.cuda.is_available() else "cpu")


@pytest.fixture
def small_subsets(monkeypatch):
    """Summaries stay on the device, as those of large inputs do."""
    monkeypatch.setattr("keenmeans.points.device.points._WORTH_A_CARD", 0)
