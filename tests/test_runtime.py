"""What every call promises the process around it. Risky checks get their own interpreter."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from textwrap import dedent

import numpy as np
import pytest

import fastcvi
from fastcvi import _core

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads memory use from /proc")

PRELUDE = """
import faulthandler, os, signal, threading, time
import numpy as np
import fastcvi

def table(rows, columns):
    X = np.random.default_rng(0).random((rows, columns), dtype=np.float32)
    return X, (3 * X[:, 0]).astype(int)

def memory(field):
    status = dict(line.split(":") for line in open("/proc/self/status"))
    return int(status[field].split()[0]) * 1024
"""


def run_python(code, prelude=PRELUDE):
    command = [sys.executable, "-c", prelude + dedent(code)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_import_loads_numpy_only():
    code = """
        import sys, numpy
        before = set(sys.modules)
        import fastcvi
        print(*{name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
    """
    assert set(run_python(code, prelude="")) - {"numpy"} == {"fastcvi"}


def test_every_public_name_resolves():
    assert all(hasattr(fastcvi, name) for name in fastcvi.__all__)


@pytest.mark.parametrize("variable", ["OMP_NUM_THREADS", "RAYON_NUM_THREADS"])
def test_default_thread_count_honours_the_environment(monkeypatch, variable):
    monkeypatch.setenv(variable, "1")
    assert _core.thread_count(None) == 1
    assert _core.thread_count(3) == 3


@pytest.mark.parametrize("n_jobs", [0, 1.5, "all"])
def test_bad_thread_count_is_named(n_jobs):
    with pytest.raises(ValueError, match="n_jobs must be"):
        fastcvi.density_cores(np.eye(3), n_jobs=n_jobs)


def test_calls_from_several_threads_agree():
    X = np.random.default_rng(0).random((20_000, 2))
    labels = X[:, 0] > 0.5
    with ThreadPoolExecutor(4) as pool:
        scores = set(pool.map(lambda _: fastcvi.dcvi_score(X, labels, n_jobs=2), range(8)))
    assert scores == {fastcvi.dcvi_score(X, labels, n_jobs=1)}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_threads_work_after_a_fork():
    code = """
        X, y = table(30_000, 2)
        expected = fastcvi.dcvi_score(X, y, n_jobs=2)
        if os.fork() == 0:
            signal.alarm(60)
            os._exit(int(fastcvi.dcvi_score(X, y, n_jobs=2) != expected))
        print(os.wait()[1], fastcvi.dcvi_score(X, y, n_jobs=2) == expected)
    """
    assert run_python(code) == ["0", "True"]


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("dcvi_score", 24),
        ("csp_score", 24),
        ("dbcv_score", 2),
        ("lccv_score", 2),
        ("silhouette_score", 8),
    ],
)
def test_ctrl_c_ends_a_call_that_would_take_minutes(name, columns):
    # The timer thread can only fire if the call has released the GIL.
    code = f"""
        X, y = table(1_000_000, {columns})
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.7, signal.raise_signal, [signal.SIGINT]).start()
        faulthandler.dump_traceback_later(20, exit=True)
        try:
            fastcvi.{name}(X, y, n_jobs=2)
        except KeyboardInterrupt:
            print("interrupted", np.isfinite(fastcvi.{name}(X[:300], y[:300])))
    """
    assert run_python(code) == ["interrupted", "True"]


@linux_only
def test_running_out_of_memory_is_an_exception():
    code = """
        import resource
        X, y = table(400_000, 2)
        bits, many = X.repeat(20, axis=1) > 0.5, np.arange(len(X))
        model = fastcvi.MSTDCVI()
        calls = [
            lambda: fastcvi.dcvi_score(X, y),
            lambda: model.fit(X),
            lambda: fastcvi.csp_score(X, y),
            lambda: fastcvi.disco_score(X, y),
            lambda: fastcvi.adjusted_mutual_info_score(many // 3, many % 1000),
            lambda: fastcvi.cdr_score(X, y),
            lambda: fastcvi.dunn_score(X, y),
            lambda: fastcvi.calinski_harabasz_score(bits, many // 2),
            lambda: fastcvi.silhouette_score(X, y, metric="cosine"),
            lambda: fastcvi.sledge_score(bits, many),
            lambda: fastcvi.cubage_score(bits, many),
            lambda: fastcvi.catbird(100, [50, 50], [10**6, 10**6]),
        ]
        fastcvi.dcvi_score(X[:20_000], y[:20_000])
        for spare_megabytes in (1, 3, 10, 30, 60, 120):
            for call in calls:
                limit = memory("VmSize") + (spare_megabytes << 20)
                resource.setrlimit(resource.RLIMIT_AS, (limit, resource.RLIM_INFINITY))
                try:
                    call()
                except MemoryError:
                    print("refused")
                resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
        print("survived")
    """
    assert set(run_python(code)) == {"refused", "survived"}


@linux_only
def test_ten_thousand_calls_leak_nothing():
    code = """
        from fastcvi.registry import INDICES
        X, y = table(60, 3)
        names = [name for name in INDICES if hasattr(fastcvi, name + "_score")]

        def call(times):
            for name in (names * times)[:times]:
                data = X > 0.5 if INDICES[name].data == "categorical" else X
                getattr(fastcvi, name + "_score")(data.copy(), y.copy())

        call(500)
        before = memory("VmRSS")
        call(10_000)
        print(memory("VmRSS") - before)
    """
    assert int(run_python(code)[0]) < 300_000


@linux_only
def test_no_index_takes_gigabytes_for_many_clusters_or_copies():
    code = """
        X, _ = table(6000, 3)
        X[:3000] = 0
        labels = np.arange(len(X)) % 5000
        fastcvi.score_labelings(X, [labels], fastcvi.INDICES)
        fastcvi.score_labelings(X > 0.5, [labels], ["sledge", "cubage"])
        print(memory("VmHWM"))
    """
    assert int(run_python(code)[0]) < 200e6
