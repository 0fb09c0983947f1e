import json
import os
import subprocess
import sys

import pytest

from tests.processes import ROOT

KERNELS = {
    "list_doubtful",
    "screen",
    "recheck",
    "list_moved",
    "count_moves",
    "fill_squares",
    "add_errors",
}
SHARED_MEMORY = 99 * 1024  # the least among cards from sm_80 on


@pytest.mark.parametrize("capability", ["80", "90"])
def test_every_kernel_compiles_ahead_of_time(capability, tmp_path):
    cases = "float32:128:200:euclidean", "float16:768:1000:cosine", "bfloat16:3:1:euclidean"
    done = subprocess.run(
        [sys.executable, "-m", "tests.gpu.compiling", capability, *cases],
        cwd=ROOT,
        env=os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert not done.returncode, done.stderr
    found = json.loads(done.stdout)
    assert set(found) == KERNELS
    assert found["screen"]["tensor_cores"]
    assert all(each["bytes"] and each["shared"] <= SHARED_MEMORY for each in found.values())
