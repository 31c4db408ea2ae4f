"""Installs the linters for Lua and JavaScript from conda-forge, into the folder that is given."""

import asyncio
import sys

import rattler

from analysis.publishing.mirror import CHANNEL, mirror

LINTERS = ["stylua 2.*", "selene 0.29.*", "biome 2.4.*"]


async def install(folder: str) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve([mirror() or CHANNEL], LINTERS, virtual_packages=machine)
    await rattler.install(records, folder, show_progress=False)


asyncio.run(install(sys.argv[1]))
