"""A ball-screw actuator with seeded faults, as four plain CSV files.

Ruiz-Carcel and Starr (2018), doi:10.17862/cranfield.rd.5097649, CC BY 4.0.
"""

from pathlib import Path

from hfd_core.datasets.sources import Archive
from hfd_core.files import atomic

ADDRESS = (
    "https://raw.githubusercontent.com/BlueAsuka/Rocket-RAG/"
    "2942a7e9ccd3d67b222d279e5e2adad871b29a7e/data/raw/"
)
FILES = {
    "backlash2.csv": "4c015680b5539f8a489dafbf7a5a5a2a05bc2e1aba8cc8bc000f906a317661d4",
    "lackLubrication2.csv": "3978563b23e36277fd9542d017851e54a3481063ee6e4e6af5eeb826695844bd",
    "normal.csv": "d8318d527ef34aba58d061a2457c5170d9a24dba939c1502e92a1850c1a36f2d",
    "spalling8.csv": "3dd67f0f556713fe53b549daaa87fc0d5417e3c423b3a63744a4487a794864db",
}


def fetch_cranfield(folder: str | Path) -> list[Path]:
    """Put the four files into a folder, to practise on. A file that is already there is kept.

    Raises:
        DataUnavailableError: The files are not under ``HFD_DATA`` and cannot be downloaded.
    """
    for name, sha256 in FILES.items():
        if not Path(folder, name).exists():
            data = Archive("cranfield", ADDRESS + name, sha256, zipped=False).read(name)
            with atomic(Path(folder, name)) as partial:
                partial.write_bytes(data)
    return [Path(folder, name) for name in FILES]
