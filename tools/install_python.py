"""Install one version of Python from conda-forge: install_python.py VERSION FOLDER."""

import asyncio
import os
import sys

import rattler


async def install(version: str, prefix: str) -> None:
    records = await rattler.solve(
        ["conda-forge"], [f"python={version}"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(*sys.argv[1:]))
    os._exit(0)  # rattler's threads can crash an interpreter that is shutting down
