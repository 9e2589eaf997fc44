"""OpenCL on PoCL, whose device is the CPU."""

import os
from pathlib import Path

import pytest
from harness import BUILD


def need_pocl():
    needs = [BUILD / "lib/tare/libtare-opencl.so", Path("/etc/OpenCL/vendors/pocl.icd")]
    if not all(path.exists() for path in needs):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("OpenCL or PoCL is not installed")


def use_only_pocl(monkeypatch, work):
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")
    monkeypatch.setenv("POCL_CACHE_DIR", str(work / "pocl"))
