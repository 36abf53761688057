"""Harken's edge agent. It needs Linux, and neither torch nor Django."""

import os
import sys
from pathlib import Path

__version__ = "0.1.0"

# The build puts ml_core there. In a checkout there is no such folder, and the checkout's is used.
sys.path.insert(0, str(Path(__file__).with_name("shared")))
os.environ.setdefault("OMP_NUM_THREADS", "1")  # a clip is too small to share out
