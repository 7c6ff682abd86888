"""SLEDge of generated binary rows on a local Dask cluster: `python -m benches.dask_counts`.

Chunks of a million rows (100 MB) are drawn from a catbird table as they are needed. Each run is
set against a plain loop over the same chunks. It is repeated with one chunk that is made once
and counted over and over, which leaves nothing but the kernel to hide Dask's own cost.
"""

import argparse
import logging
import time
from functools import cache

import dask.array as da
import numpy as np
from dask import delayed
from distributed import Client, LocalCluster

import fastcvi

CHUNK_ROWS, COLUMNS = 1_000_000, 100
LOOPED_CHUNKS = 30


@cache
def population():
    return fastcvi.catbird(COLUMNS, [66] * 10, [1000] * 10, random_state=0, dtype=np.uint8)


def fresh_chunk(number):
    X, labels = population()
    rows = np.random.default_rng(number).integers(0, len(X), CHUNK_ROWS)
    return X.take(rows, axis=0), labels.astype(np.int8).take(rows)


@cache
def first_chunk():
    return fresh_chunk(0)


def same_chunk(_):
    return first_chunk()


def on_dask(make, n_chunks):
    """X and its labels, each chunk of both made by one task."""
    chunks = [delayed(make)(number) for number in range(n_chunks)]
    X = [da.from_delayed(chunk[0], (CHUNK_ROWS, COLUMNS), np.uint8) for chunk in chunks]
    labels = [da.from_delayed(chunk[1], (CHUNK_ROWS,), np.int8) for chunk in chunks]
    return da.concatenate(X), da.concatenate(labels)


def looped_seconds(make):
    """For each chunk, on one thread and without Dask."""
    make(0)
    start = time.perf_counter()
    for number in range(LOOPED_CHUNKS):
        fastcvi.sledge_score(*make(number), n_jobs=1)
    return (time.perf_counter() - start) / LOOPED_CHUNKS


def peak_megabytes():
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, default=500, help="rows, in millions")
    n_chunks = parser.parse_args().millions
    makers = {"drawn afresh": fresh_chunk, "made once": same_chunk}
    clusters = {
        workers: LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            memory_limit="1GB",
            dashboard_address="127.0.0.1:0",
            silence_logs=logging.ERROR,
        )
        for workers in (1, 2)
    }
    print("| Chunks | Workers | Time | Plain loop | Ratio | Peak of a worker |")
    print("|---" * 6 + "|")
    for name, make in makers.items():
        expected = fastcvi.sledge_score(*map(np.concatenate, zip(make(0), make(1), strict=True)))
        looped, scores = looped_seconds(make) * n_chunks, set()
        for workers, cluster in clusters.items():
            with Client(cluster) as client:
                assert fastcvi.sledge_score(*on_dask(make, 2)) == expected
                start = time.perf_counter()
                scores.add(fastcvi.sledge_score(*on_dask(make, n_chunks)))
                seconds = time.perf_counter() - start
                peak = max(client.run(peak_megabytes).values())
            times = f"{seconds:.1f} s | {looped:.1f} s | {seconds / looped:.2f}"
            print(f"| {name} | {workers} | {times} | {peak:.0f} MB |", flush=True)
        assert len(scores) == 1
    for cluster in clusters.values():
        cluster.close()


if __name__ == "__main__":
    # Workers must find the cached functions by the module's name.
    from benches import dask_counts

    dask_counts.main()
