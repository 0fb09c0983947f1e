"""python -m benchmarks.gpu: the contract on a GPU, and then its speed beside its peers."""

import argparse
import sys
import warnings

import torch
import triton

from benchmarks.timing import heading, lead, line, race
from keenmeans import KMeans
from keenmeans.devices import find_device

CASES = (1_000_000, 128, 1024), (10_000_000, 32, 256), (1_000_000, 768, 4096)
ITERATIONS = 25
_CHECKED = 20_000  # rows, against every centre
_TABLE = 1 << 28


def clustered(count, columns, k, dtype, device):
    """Rows around k centres, and k of them to start from."""
    random = torch.Generator(device).manual_seed(0)
    on_card = {"generator": random, "device": device}
    centres = 2 * torch.randn((k, columns), **on_card)
    rows = torch.randn((count, columns), **on_card)
    rows = rows.add_(centres[torch.randint(k, (count,), **on_card)]).to(dtype)
    return rows, rows[torch.randperm(count, **on_card)[:k]]


def ours(rows, start):
    return KMeans(len(start), init=start, max_iter=ITERATIONS, tol=0, device="cuda").fit(rows)


def flash(rows, start):
    from flash_kmeans import batch_kmeans_Euclid

    return batch_kmeans_Euclid(rows[None], len(start), ITERATIONS, 0.0, start[None].clone())


def plain(rows, centres):
    for _ in range(ITERATIONS):
        squares, sums = centres.square().sum(1), torch.zeros_like(centres, dtype=torch.float32)
        counts = torch.zeros(len(centres), dtype=torch.int64, device=rows.device)
        for part in rows.split(_TABLE // len(centres)):
            labels = torch.addmm(squares, part, centres.T, alpha=-2).argmin(1)
            sums.index_add_(0, labels, part.float())
            counts += labels.bincount(minlength=len(centres))
        means = (sums / counts[:, None]).to(rows.dtype)
        centres = torch.where(counts[:, None] > 0, means, centres)
    return centres


def check_contract(rows, start):
    """Returns the iterations that the fit took."""
    model, again = ours(rows, start), ours(rows, start)
    labels = model.labels_
    centres = model.cluster_centers_.double()
    step = 1 + len(rows) // _CHECKED
    direct = "donot_use_mm_for_euclid_dist"
    table = torch.cdist(rows[::step].double(), centres, compute_mode=direct)
    own = table.gather(1, labels[::step, None].long())[:, 0]
    assert (own <= table.amin(1) * (1 + 1e-13)).all(), "a row does not have its nearest centre"
    assert torch.equal(model.predict(rows), labels), "predict differs from labels_"
    parts = zip(rows.split(1 << 16), labels.split(1 << 16), strict=True)
    inertia = sum(float((part - centres[own]).square().sum()) for part, own in parts)
    assert abs(model.inertia_ / inertia - 1) < 1e-10, "inertia_ is not the sum of squares"
    assert len(labels.unique()) == len(start), "a cluster is empty"
    assert torch.equal(again.cluster_centers_, model.cluster_centers_), "two fits differ"
    return model.n_iter_


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    try:
        device = find_device("cuda")
    except ValueError as error:
        sys.exit(str(error))
    warnings.simplefilter("ignore")  # every fit here is cut short on purpose
    torch.set_float32_matmul_precision("high")  # the plain loop may use tensor cores too
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}, Triton {triton.__version__}")
    rivals = {"keenmeans": ours, "flash-kmeans": flash, "PyTorch": plain}
    title = f"Seconds for {ITERATIONS} iterations, or for ours if it converges sooner"
    heading(title, "rows", "columns", "k", "type", "our iterations", *rivals, "lead")
    for case in CASES:
        for dtype in torch.float16, torch.float32:
            given = clustered(*case, dtype, device)
            iterations = check_contract(*given)

            def timed(run, given=given):
                return lambda: (run(*given), torch.cuda.synchronize())

            runs = {name: timed(run) for name, run in rivals.items()}
            runs["flash-kmeans"]()  # it compiles too
            times = race(runs, rounds)
            line(*case, str(dtype).removeprefix("torch."), iterations, *times.values(), lead(times))


if __name__ == "__main__":
    main()
