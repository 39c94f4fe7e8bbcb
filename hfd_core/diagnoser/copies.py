"""Finding runs that were saved twice, so that none is tested on its twin."""

import hashlib

import numpy as np
import pandas as pd
from scipy import sparse

TELLING = 32  # different values in a window, which two recordings would not share by chance


def with_copies_joined(values: np.ndarray, about: pd.DataFrame) -> pd.DataFrame:
    """Give one name to groups that hold the same run or the same window, and mark each ``copy``."""
    own = pd.Series([hashlib.sha256(window + 0).hexdigest() for window in values])  # -0 + 0 is 0
    whole = own.groupby(about.recording).agg(
        lambda parts: hashlib.sha256("".join(parts).encode()).hexdigest()
    )
    least = np.clip(values[0].size // 2, 8, TELLING)
    telling = [len(np.unique(window)) >= least for window in values]
    content = pd.factorize(own.where(telling, about.recording.map(whole)))[0]
    original = about.recording.groupby(content).transform("first")

    group, names = pd.factorize(about.group)
    first_holder = pd.Series(group).groupby(content).transform("first")
    links = sparse.coo_array((np.ones(len(group)), (group, first_holder)), (len(names),) * 2)
    joined = sparse.csgraph.connected_components(links, directed=False)[1]
    first = np.unique(joined, return_index=True)[1]
    return about.assign(group=names[first[joined[group]]], copy=about.recording != original)
