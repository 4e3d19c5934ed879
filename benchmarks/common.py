"""What the benchmarks share. Their peers are installed in the cache, never in the environment."""

import subprocess
import sys
import time
import timeit

from semattn.files import atomic, cache_folder


def peer_folder(name, *requirements):
    """A folder with these exact packages, and none of their dependencies."""
    folder = cache_folder() / "peers" / name
    if not folder.exists():
        print(f"Installing {', '.join(requirements)} in {folder}", file=sys.stderr)
        with atomic(folder) as draft:
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
            subprocess.run([*pip, "--target", str(draft), *requirements], check=True)
    return str(folder)


def race(ours, peer, rounds):
    """The best time of each side. They take turns, so that both meet the same machine."""
    times = {ours: [], peer: []}
    for _ in range(rounds):
        for work, seconds in times.items():
            start = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - start)
    return min(times[ours]), min(times[peer])


def peak_memory():
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9:.2f} GB"


def limit(int8=False):
    """One core's operations a second on a large matrix product, by the fastest library here."""
    import numpy as np
    import onnx
    import onnxruntime
    from threadpoolctl import threadpool_limits

    size, options = 1024, onnxruntime.SessionOptions()
    kinds = (np.uint8, np.int8) if int8 else (np.float32, np.float32)
    x, W = (np.random.default_rng(0).uniform(0, 60, (size, size)).astype(kind) for kind in kinds)
    ends = "(uint8[n, n] x) => (int32[n, n] y)" if int8 else "(float[n, n] x) => (float[n, n] y)"
    body = f"y = MatMul{'Integer' * int8}(x, W)"
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> g {ends} {{{body}}}')
    model.graph.initializer.append(onnx.numpy_helper.from_array(W, "W"))
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    ways = [lambda: session.run(None, {"x": x})] + [lambda: x @ W] * (not int8)
    with threadpool_limits(1):
        return 2 * size**3 / min(min(timeit.repeat(way, number=3, repeat=20)) / 3 for way in ways)


def operations(work):
    """Those of the matrix products that torch does for some work."""
    import torch
    from torch.utils.flop_counter import FlopCounterMode

    in_place = {torch.ops.aten.addmm_: lambda _, x, y, **__: 2 * x[0] * x[1] * y[1]}
    with FlopCounterMode(display=False, custom_mapping=in_place) as counter:
        work()
    return counter.get_total_flops()


def encoding_operations(model, texts):
    """Those of MiniLM's six layers, each with twelve square matrices' worth of weights."""
    return sum(len(ids) + 2 for ids in model.subwords.ids(texts)) * 6 * 12 * 2 * 384**2


def share(count, seconds, threads=1, int8=False):
    most = threads * limit(int8)
    return f"{count / seconds / most:.0%} of the limit of {most / 1e9:.0f} G operations a second"
