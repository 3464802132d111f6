"""An output folder. A command replaces all its earlier files there or none, and never a user's file.

A command stops if one of its names is taken by a file that it did not write, or that was edited since. It
first writes the new files in `.langevin-bench/`, so it needs room for both sets, and then exchanges them.
After a full disk or Ctrl-C the earlier results stand. A process that is killed during the exchange leaves
part of one set, never a mixture, and the next command restores the earlier one.

Two commands can share a folder. One that is read-only, or on a file system with no locks, is refused before
any work. Files are UTF-8. In CSV, text that starts with `=`, `+`, `-` or `@` gets a leading apostrophe, so
that a spreadsheet does not run it.

The pipeline owns the files named `<study>` or `<study>_*` in `outputs/<study>/` and `paper_figures/<study>/`,
and leaves other files alone.
"""

import contextlib
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from langevin_bench.core.errors import InputError
from langevin_bench.io.files import write_atomically

_PRIVATE = ".langevin-bench"

Written = set[tuple[str, str, str]]
"""The owner, name and checksum of each file."""


@dataclass(frozen=True)
class OutputFolder:
    """The files of one `owner`, such as a command or a study. Several owners can share a folder."""

    path: Path
    owner: str

    @property
    def cache(self) -> Path:
        return self.path / _PRIVATE / "cells"

    def require_free(self, names: Iterable[str] = ()) -> None:
        """Refuse a folder that cannot hold results, and names that a user's file or edit has taken."""
        existing = next(folder for folder in (self.path, *self.path.absolute().parents) if folder.exists())
        if not existing.is_dir():
            raise InputError(f"{existing} is a file, so it cannot hold results. Choose another --out.")
        if not os.access(existing, os.W_OK | os.X_OK):
            raise InputError(f"{existing} is read-only, so it cannot hold results. Choose another --out.")
        _require_locks(existing)
        taken = [name for name in names if (self.path / name).exists()]
        # While another run publishes, its files may be newer than the record that is read here.
        with self._held() if (self.path / _PRIVATE).is_dir() else contextlib.nullcontext():
            self._require_ours(taken, self._written())

    def publish(self, files: Mapping[str, bytes]) -> None:
        """Put `files` in the place of all this owner's earlier ones. If that fails, the earlier ones stay."""
        self.require_free(files)
        (self.path / _PRIVATE).mkdir(parents=True, exist_ok=True)
        with self._held():
            earlier = self._written()
            self._require_ours(files, earlier)
            fresh = {(self.owner, name, _checksum(content)) for name, content in files.items()}
            kept = {entry for entry in earlier if entry[0] != self.owner and entry[1] not in files}
            outgoing = {name for _, name, _ in earlier - kept if self._is_ours(name, earlier)}
            try:
                # All that takes space is written before any result moves.
                for name, content in files.items():
                    write_atomically(self._swap / "new" / name, content)
                write_atomically(self._swap / "record", _as_json(kept | fresh))
                write_atomically(self._record, _as_json(earlier | fresh))
                write_atomically(self._journal, _as_json(files))
                # The old files leave first, so that even a killed process leaves no mixture.
                for name in outgoing:
                    _move(self.path / name, self._swap / "old" / name)
                for name in files:
                    _move(self._swap / "new" / name, self.path / name)
                self._journal.unlink()
                (self._swap / "record").replace(self._record)
            finally:
                self._undo_unfinished()
            for folder in sorted({up for name in outgoing for up in Path(name).parents[:-1]}, reverse=True):
                with contextlib.suppress(OSError):  # It still has files.
                    (self.path / folder).rmdir()

    @property
    def _record(self) -> Path:
        return self.path / _PRIVATE / "files.json"

    @property
    def _swap(self) -> Path:
        return self.path / _PRIVATE / "swap"

    @property
    def _journal(self) -> Path:
        """The names of the incoming files. It exists only while results are being exchanged."""
        return self._swap / "journal"

    @contextlib.contextmanager
    def _held(self) -> Iterator[None]:
        with FileLock(self.path / _PRIVATE / "lock"):
            self._undo_unfinished()
            yield

    def _undo_unfinished(self) -> None:
        """Bring back the earlier files, if an exchange did not end. It can itself be cut off and repeated."""
        if self._journal.exists():
            new, old, written = self._swap / "new", self._swap / "old", self._written()
            for name in json.loads(self._journal.read_bytes()):
                if not (new / name).exists() and self._is_ours(name, written):
                    _move(self.path / name, new / name)
            for file in [file for file in old.rglob("*") if file.is_file()]:
                if not (place := self.path / file.relative_to(old)).exists():
                    _move(file, place)
            self._journal.unlink()
        shutil.rmtree(self._swap, ignore_errors=True)

    def _require_ours(self, names: Iterable[str], written: Written) -> None:
        for name in names:
            if (self.path / name).exists() and not self._is_ours(name, written):
                raise InputError(
                    f"{self.path / name} is not a file of ours, or has been edited, so it will not be "
                    "overwritten. Move it, or choose another --out."
                )

    def _is_ours(self, name: str, written: Written) -> bool:
        path = self.path / name
        return path.is_file() and (name, _checksum(path.read_bytes())) in {entry[1:] for entry in written}

    def _written(self) -> Written:
        try:
            return set(map(tuple, json.loads(self._record.read_bytes()))) if self._record.exists() else set()
        except ValueError:
            raise InputError(f"{self._record} is damaged. Delete it, or choose another --out.") from None


def _require_locks(folder: Path) -> None:
    with tempfile.TemporaryDirectory(prefix=_PRIVATE, dir=folder, ignore_cleanup_errors=True) as trial:
        try:
            with FileLock(Path(trial, "lock")):
                pass
        except (OSError, NotImplementedError) as error:
            raise InputError(
                f"Files cannot be locked in {folder} ({error}), so results could not be written there "
                "safely. Choose an --out on another file system, such as a local disk."
            ) from None


def _move(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    source.replace(destination)


def _as_json(entries: Iterable[str] | Written) -> bytes:
    return json.dumps(sorted(entries), indent=1).encode()


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
