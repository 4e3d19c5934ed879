"""Choosing a device, and making it fast and repeatable."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from semattn.errors import SemattnError
from semattn.models.config import DEVICES


def choose(name: str) -> torch.device:
    """`auto` is CUDA where there is one, and else the CPU. MPS is used only when asked for."""
    if name not in DEVICES:
        raise SemattnError(f"device must be one of {', '.join(DEVICES)}, not {name!r}.")
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # Read once, when CUDA starts.
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name == "auto":
        name = "cuda" if present["cuda"] else "cpu"
    if not present.get(name, True):
        raise SemattnError(f"PyTorch finds no {name} device here. Use the device cpu or auto.")
    return torch.device(name)


def precision(device: torch.device) -> str:
    """The type of the matrix products in training. Scoring is always in float32.

    Processors with bfloat16 instructions multiply about twice as fast in it, and the others
    far more slowly. `SEMATTN_PRECISION=float32` declines it.
    """
    native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if native and os.environ.get("SEMATTN_PRECISION") != "float32" else "float32"


@contextmanager
def training_mode(device: torch.device) -> Iterator[None]:
    """One thread and fixed kernels, so that a seed gives the same run on the same machine.

    On CUDA, `SEMATTN_DETERMINISTIC=0` trades that for speed.
    """
    threads, fixed = torch.get_num_threads(), torch.are_deterministic_algorithms_enabled()
    tf32, torch.backends.cudnn.allow_tf32 = torch.backends.cudnn.allow_tf32, False
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Weight decay breeds denormals, which are very slow.
    if device.type == "cuda" and os.environ.get("SEMATTN_DETERMINISTIC") != "0":
        torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        torch.backends.cudnn.allow_tf32 = tf32
        torch.set_num_threads(threads)
        torch.set_flush_denormal(False)
        if device.type == "cuda":
            torch.use_deterministic_algorithms(fixed)
