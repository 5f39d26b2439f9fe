"""Finds the photos among the files and folders that a user names."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from maizewatch.core.errors import UnreadableFrameError

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png")


@dataclass(frozen=True)
class Listing:
    photos: list[Path] = field(default_factory=list)
    other_files: list[Path] = field(default_factory=list)
    problems: list[UnreadableFrameError] = field(default_factory=list)


def find_photos(paths: Iterable[Path]) -> Listing:
    """A named file is always tried. Folders are searched to any depth, less what is hidden."""
    listing = Listing()
    searched: set[str] = set()
    for path in dict.fromkeys(paths):
        if os.path.isdir(path):  # noqa: PTH112, as Path.is_dir raises where access is denied
            _search(path, listing, searched)
        else:
            listing.photos.append(path)
    return listing


def _search(root: Path, listing: Listing, searched: set[str]) -> None:
    def complain(error: OSError) -> None:
        cause = f"the folder cannot be read: {error.strerror}"
        listing.problems.append(UnreadableFrameError(source_name(error.filename), cause))

    for folder, subfolders, names in os.walk(root, onerror=complain, followlinks=True):
        if (real := os.path.realpath(folder)) in searched:  # by way of a link, or named twice
            subfolders.clear()
            continue
        searched.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(name for name in names if not name.startswith(".")):
            is_photo = name.lower().endswith(PHOTO_SUFFIXES)
            (listing.photos if is_photo else listing.other_files).append(Path(folder, name))


def source_name(path: Path | str) -> str:
    """The path as it was given, as text that any database can hold."""
    return os.fsencode(path).decode(errors="replace")
