import numpy as np

import spheredrag
from spheredrag import parallel
from spheredrag.image import resample
from support.images import sunny


def test_the_number_of_threads_does_not_change_a_result(monkeypatch):
    monkeypatch.setattr(resample, "_STRIP_PIXELS", 256)
    results = []
    for cores in (1, 4):
        monkeypatch.setattr(parallel.os, "cpu_count", lambda cores=cores: cores)
        drags = [((100, 40), (150.5, 30.5))]
        results.append(spheredrag.edit(sunny(), drags=drags, engine="warp").pixels)
    assert np.array_equal(*results)
    assert results[0][30, 150, 0] > 100
