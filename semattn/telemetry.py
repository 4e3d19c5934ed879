"""Switching off the usage reports that other libraries send by default."""

import os
import sys

#: ONNX Runtime's switch, and the one that the model hub's client, its downloader hf_xet and
#: transformers share. Each library reads its switch once, when it loads.
SWITCHES = "ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"


def switch_off() -> None:
    """A switch that the user has set is left as it is."""
    if "onnxruntime" in sys.modules and "ORT_DISABLE_TELEMETRY" not in os.environ:
        sys.modules["onnxruntime"].disable_telemetry_events()  # It is too late for the switch.
    for name in SWITCHES:
        os.environ.setdefault(name, "1")
