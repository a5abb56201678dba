"""`fetch_python.py VERSION FOLDER`: conda-forge's Python, where uv's download is out of reach."""

import asyncio
import sys

import rattler


async def fetch(version: str, folder: str) -> None:
    # The `cp` build is the one with the GIL, for which our libraries have wheels.
    wanted = [f"python {version}.* *_cp{version.replace('.', '')}"]
    records = await rattler.solve(
        ["conda-forge"], wanted, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(*sys.argv[1:]))
