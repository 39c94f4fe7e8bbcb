"""The model file: a zip of a JSON description and a skops file. It holds no pickle and no code."""

import json
import zipfile
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from hfd_core.files import atomic
from hfd_core.models import NetworkClassifier

FORMAT_VERSION = 1
MAX_BYTES = 4 * 10**9  # unpacked

# Everything that a file may name, beyond what skops trusts by itself. A name stays for good.
_OURS = {
    "diagnoser.novelty": "Familiarity HealthMonitor Outline",
    "immune.selection": "NegativeSelection",
    "immune.space": "Space",
    "models.baselines": "FoldedLSTM FusionCNN GANClassifier ImageCNN Perceptron",
    "models.belief": "DeepBeliefNetwork",
    "models.coattention": "CoAttentionClassifier",
    "models.committee": "Committee",
    "models.discriminants": "Discriminant LocalDiscriminants",
    "models.convolutions": "KANClassifier PlainCNN",
    "models.multichannel_cnn": "MultichannelCNN",
    "models.recurrent": "RecurrentClassifier",
    "models.scaling": "ChannelScaler SameChannels SameShape",
    "search.classifier": "SearchedClassifier",
    "signals.descriptors": "descriptors",
    "signals.features": "block_means flatten low_pass segment_means with_differences",
    "signals.modes": "ModePCA summarise_modes",
    "signals.views": "Views",
}
TRUSTED = [
    "numpy.dtype",
    "sklearn.tree._tree.Tree",  # whose indices `_check_trees` checks
    *(f"hfd_core.{module}.{name}" for module, names in _OURS.items() for name in names.split()),
]


def write_model(path: Path, description: dict[str, Any], fitted: Any, replace: bool) -> None:
    from skops import io

    if path.exists() and not replace:
        raise FileExistsError(f"{path} exists; give replace=True to replace it")
    packed = io.dumps(fitted)
    _check_types(packed, f"the model cannot be saved as {path}")
    with atomic(path) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
        text = json.dumps({"format_version": FORMAT_VERSION, **description}, indent=1)
        archive.writestr("model.json", text)
        archive.writestr("fitted.skops", packed, compresslevel=1)


def read_model(path: Path) -> tuple[dict[str, Any], Any]:
    from skops import io

    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(archive)
            description = json.loads(archive.read("model.json"))
            if description.pop("format_version") > FORMAT_VERSION:
                raise ValueError("a later release of hfd_core wrote it; upgrade to open it")
            packed = archive.read("fitted.skops")
        _check_size(zipfile.ZipFile(BytesIO(packed)))
        _check_types(packed, "it is not safe to open")
        fitted = io.loads(packed, trusted=TRUSTED)
        _check_trees(fitted, set())
    except OSError:
        raise
    except Exception as error:  # a damaged file fails in any of a dozen ways
        raise ValueError(f"{path} cannot be opened as a model: {error}") from None
    return description, fitted


def _check_size(archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise ValueError(f"it unpacks to more than {MAX_BYTES:,} bytes")


def _check_types(packed: bytes, consequence: str) -> None:
    from skops import io

    if strangers := sorted(set(io.get_untrusted_types(data=packed)) - set(TRUSTED)):
        raise ValueError(f"{consequence}, since it names {', '.join(strangers)}")


def _check_trees(value: Any, seen: set[int]) -> None:
    """scikit-learn follows a tree's indices unchecked, so a forged one could crash it."""
    if id(value) in seen:
        return
    seen.add(id(value))
    if (tree := getattr(value, "tree_", None)) is not None:
        nodes = np.flatnonzero(tree.children_left != -1)
        children = np.array([tree.children_left[nodes], tree.children_right[nodes]])
        features = tree.feature[nodes]
        if not (
            0 < tree.node_count <= tree.capacity
            and ((nodes < children) & (children < tree.node_count)).all()
            and ((features >= 0) & (features < value.n_features_in_)).all()
        ):
            raise ValueError("one of its trees is damaged")
    inside = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    if isinstance(value, NetworkClassifier):  # its Keras model is built here, not read
        inside = inside | {"network_": None}
    for item in value if isinstance(value, list | tuple) else inside.values():
        _check_trees(item, seen)
