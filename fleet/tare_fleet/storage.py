"""Files: those of this machine, and those of Hadoop's file systems, which Spark uses."""

import glob
import os
import re
import stat
from collections.abc import Iterator
from typing import Any, NamedTuple


class Entry(NamedTuple):
    path: str  # without a scheme if it is local
    size: int
    modified_ms: int


def is_local(path: str) -> bool:
    return path.startswith("/")


def without_patterns(path: str) -> str:
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", path)


def local_entry(path: str) -> Entry:
    status = os.stat(path)
    return Entry(path, status.st_size, status.st_mtime_ns // 10**6)


def is_passed_over(name: str) -> bool:
    """Hidden files, a writer's temporary ones, and what lies beside a profile."""
    endings = (".tare.old", ".tare-wal", ".tare-shm", "._COPYING_")
    return name.startswith(".") or name.endswith(endings) or name in ("_SUCCESS", "_temporary")


def walk_locally(path: str, avoided: str) -> Iterator[Entry]:
    try:
        mode = os.stat(path).st_mode
        if stat.S_ISREG(mode):
            yield local_entry(path)
        elif stat.S_ISDIR(mode) and path != avoided:
            with os.scandir(path) as entries:
                for entry in entries:
                    is_link_to_folder = entry.is_symlink() and os.path.isdir(entry.path)
                    if not is_passed_over(entry.name) and not is_link_to_folder:
                        yield from walk_locally(entry.path, avoided)
    except FileNotFoundError:  # a rotation has removed it meanwhile
        return
    except OSError:  # its reader will fail too, and set it aside with the cause
        yield Entry(path, 0, 0)


class Storage:
    """Works through a JVM: Spark's on the driver, and one of its own on an executor."""

    def __init__(self, jvm: Any, conf: Any) -> None:
        self.jvm = jvm
        self.conf = conf
        self.new_path = jvm.org.apache.hadoop.fs.Path

    def locate(self, path: str) -> tuple[Any, Any]:
        place = self.new_path(f"file:{path}" if is_local(path) else path)
        return place.getFileSystem(self.conf), place

    def qualify(self, path: str) -> str:
        has_scheme = re.match(r"[A-Za-z][\w+.-]*:/", path)
        place = self.new_path(path if has_scheme or is_local(path) else f"./{path}")
        return str(place.getFileSystem(self.conf).makeQualified(place).toString()).removeprefix(
            "file:"
        )

    def exists(self, path: str) -> bool:
        system, place = self.locate(path)
        return bool(system.exists(place))

    def names(self, folder: str) -> list[str]:
        system, place = self.locate(folder)
        found = system.listStatus(place) if system.exists(place) else []
        return [status.getPath().getName() for status in found]

    def entry(self, path: str) -> Entry:
        system, place = self.locate(path)
        status = system.getFileStatus(place)
        return Entry(path, status.getLen(), status.getModificationTime())

    def matches(self, pattern: str) -> Iterator[str]:
        if self.exists(pattern):
            yield pattern
        elif is_local(pattern):
            yield from glob.iglob(pattern)
        else:
            system, place = self.locate(pattern)
            yield from (status.getPath().toString() for status in system.globStatus(place) or [])

    def walk(self, path: str, avoided: str) -> Iterator[Entry]:
        """The file, or those below the folder but for those below `avoided`."""
        if is_local(path):
            yield from walk_locally(path, avoided)
            return
        system, place = self.locate(path)
        statuses = system.listFiles(place, True)
        while statuses.hasNext():
            status = statuses.next()
            found = status.getPath().toString()
            names = found.removeprefix(path).split("/")
            if not found.startswith(f"{avoided}/") and not any(map(is_passed_over, names)):
                yield Entry(found, status.getLen(), status.getModificationTime())

    def read(self, path: str) -> bytes:
        system, place = self.locate(path)
        stream = system.open(place)
        try:
            return bytes(self.jvm.org.apache.commons.io.IOUtils.toByteArray(stream))
        finally:
            stream.close()

    def write(self, path: str, content: bytes) -> None:
        system, place = self.locate(path)
        stream = system.create(place)
        try:
            stream.write(content)
        finally:
            stream.close()

    def fetch(self, path: str, copy: str) -> None:
        system, place = self.locate(path)
        system.copyToLocalFile(False, place, self.new_path(f"file:{copy}"), True)

    def move(self, path: str, target: str) -> bool:
        system, place = self.locate(path)
        new_place = self.locate(target)[1]
        system.mkdirs(new_place.getParent())
        return not system.exists(new_place) and bool(system.rename(place, new_place))

    def publish(self, path: str, target: str) -> bool:
        """Gives a file its new name in one step, unless that is taken."""
        if not is_local(path):
            return self.move(path, target)
        os.makedirs(os.path.dirname(target), exist_ok=True)
        try:
            os.link(path, target)  # a rename would replace a rival's file
        except FileExistsError:
            return False
        except OSError:  # there are no links here
            return self.move(path, target)
        return True

    def remove(self, path: str) -> None:
        system, place = self.locate(path)
        system.delete(place, True)
