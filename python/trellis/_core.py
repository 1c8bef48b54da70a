"""Gives its place to the build of the extension that suits this processor. _core.pyi lists what that has."""

from ._widths import load_as

load_as(__name__)
