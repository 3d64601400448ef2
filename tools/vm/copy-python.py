# SPDX-License-Identifier: GPL-2.0
"""Usage: python3 copy-python.py FOLDER

Copies the running Python, with most of its standard library, into a folder that can be put into a guest.
"""

import compileall
import py_compile
import shutil
import sys
import sysconfig
from pathlib import Path

# These are large, or need large libraries, and nothing in a guest imports them.
LEFT_OUT = shutil.ignore_patterns(
    "__pycache__", "*-packages", "config-*", "sitecustomize.py", "test", "_test*", "idlelib", "tkinter", "_tkinter*",
    "turtle*", "lib2to3", "distutils", "ensurepip", "pydoc*", "email", "http", "xml*", "cp[0-9]*", "mac_*", "iso*",
    "_codecs_*", "_ssl*", "_hashlib*", "*sqlite3*", "*curses*", "*dbm*", "nis.*", "readline*")


def copy_python(folder: Path) -> None:
    source = Path(sysconfig.get_path("stdlib"))
    library = folder / sys.platlibdir / source.name
    shutil.copytree(source, library, ignore=LEFT_OUT)
    (folder / "bin").mkdir()
    shutil.copy(sys.executable, folder / "bin/python3")
    # The rig brings along the libraries of executable files only.
    for extension in library.rglob("*.so"):
        extension.chmod(0o755)
    # Compiling is slow in an emulator, and a guest's files have new timestamps, so those must not be checked.
    if not compileall.compile_dir(library, quiet=1, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH):
        sys.exit(1)


def main() -> None:
    folder = Path(sys.argv[1])
    unfinished = folder.with_suffix(".new")
    for old in folder, unfinished:
        shutil.rmtree(old, ignore_errors=True)
    copy_python(unfinished)
    unfinished.rename(folder)


main()
