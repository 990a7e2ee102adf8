"""The parts of the build that pyproject.toml can't say. native/setup/extension.py does the work."""

import runpy

from setuptools import setup

native = runpy.run_path("native/setup/extension.py")
native["check_platform"]()
native["copy_engine"]()
native["copy_minihack"]()

setup(
    cffi_modules=["native/setup/extension.py:ffi_builder"],
    cmdclass={"build_py": native["BuildPyWithSource"]},
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
