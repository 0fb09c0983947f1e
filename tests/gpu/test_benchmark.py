import pytest
import torch

from benchmarks import gpu


@pytest.mark.filterwarnings("ignore:Stopped at max_iter")
def test_the_benchmark_checks_the_contract_and_gives_the_plain_loop_the_same_work(card):
    rows, start = gpu.clustered(300, 8, 4, torch.float32, card)
    assert 1 < gpu.check_contract(rows, start) <= gpu.ITERATIONS
    torch.testing.assert_close(gpu.plain(rows, start), gpu.ours(rows, start).cluster_centers_)
