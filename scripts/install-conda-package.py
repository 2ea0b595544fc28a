"""Usage: install-conda-package.py PACKAGE PREFIX

Installs a package from conda-forge on a machine that has no conda tool yet.
"""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main(package: str, prefix: str) -> None:
    records = await solve(["conda-forge"], [package], virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)


asyncio.run(main(*sys.argv[1:]))
# py-rattler's threads can crash an interpreter that is shutting down.
os._exit(0)
