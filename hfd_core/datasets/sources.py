"""Finding measured data: in the folder that ``HFD_DATA`` names, or else by download."""

import os
import zipfile
from dataclasses import dataclass
from pathlib import Path

from hfd_core.files import cache_root


class DataUnavailableError(OSError):
    """Measured data is neither on this machine nor to be downloaded."""


@dataclass(frozen=True)
class Archive:
    """A data set that is published as one file, usually a zip."""

    folder: str
    url: str
    sha256: str
    zipped: bool = True

    def read(self, name: str) -> bytes:
        """The contents of one of its files."""
        supplied = os.environ.get("HFD_DATA")
        if supplied and (path := Path(supplied, self.folder, name).expanduser()).is_file():
            return path.read_bytes()
        import pooch  # only now: in a notebook, its import warns about progress bars

        try:
            download = pooch.retrieve(
                self.url,
                self.sha256,
                f"{self.folder}.zip" if self.zipped else f"{self.folder}-{name}",
                cache_root() / "downloads",
                downloader=pooch.HTTPDownloader(progressbar=True, timeout=15),
            )
        except (OSError, ValueError) as error:
            cause = "its checksum was wrong" if type(error) is ValueError else "it did not arrive"
            place = f"is not under HFD_DATA ({supplied})" if supplied else "is not on this machine"
            step = "unzip it into" if self.zipped else f"save it as {name!r} in"
            raise DataUnavailableError(
                f"{self.folder}/{name} {place}, and the download failed: {cause}. Fetch {self.url} "
                f"by hand, {step} a folder named {self.folder}, and set the environment "
                "variable HFD_DATA to that folder's parent."
            ) from error
        if not self.zipped:
            return Path(download).read_bytes()
        with zipfile.ZipFile(download) as archive:
            return archive.read(name)
