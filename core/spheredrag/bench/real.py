"""Model-labelled drags on the eight CC0 HDRIs that ship with Blender. They have no true answer."""

import shutil
from pathlib import Path

from ..geometry.views import Equirect
from .cases import Arrow, write_case

GRID = Equirect.whole(1024, 512)

_TV = Arrow((328, 250), (328, 215), 18)
_DOG = Arrow((75, 345), (975, 350), 11)
_BOLLARD = Arrow((292, 322), (340, 385), 7)
_DRAGS: dict[str, tuple[str, list[Arrow]]] = {
    "city-sun": ("light", [Arrow((614, 120), (730, 85), 2)]),
    "city-sun-zenith": ("light", [Arrow((614, 120), (300, 30), 2)]),
    "courtyard-dog": ("standing", [_DOG]),
    "courtyard-dog-far": ("standing", [Arrow((75, 345), (450, 365), 11)]),
    "courtyard-bowl": ("standing", [Arrow((761, 358), (900, 385), 6)]),
    "courtyard-box": ("wall", [Arrow((138, 225), (80, 222), 3)]),
    "courtyard-two": (
        "standing",
        [Arrow((75, 345), (220, 370), 11), Arrow((761, 358), (560, 365), 6)],
    ),
    "forest-leaf": ("flat", [Arrow((514, 463), (470, 385), 2)]),
    "forest-post": ("standing", [Arrow((299, 296), (260, 335), 4.5)]),
    "interior-tv": ("wall", [_TV]),
    "interior-downlight": ("light", [Arrow((261, 94), (800, 60), 2)]),
    "interior-chair": ("standing", [Arrow((480, 365), (440, 410), 19)]),
    "interior-vent": ("flat", [Arrow((585, 12), (640, 75), 4)]),
    "interior-two": ("light", [Arrow((261, 94), (170, 75), 2), Arrow((464, 108), (560, 85), 2)]),
    "night-lamp": ("light", [Arrow((986, 259), (40, 275), 1.5)]),
    "night-tree": ("standing", [Arrow((956, 241), (830, 241), 6)]),
    "studio-spot": ("light", [Arrow((386, 173), (470, 90), 5)]),
    "studio-cable": ("flat", [Arrow((330, 36), (600, 45), 4)]),
    "sunrise-sun": ("light", [Arrow((613, 233), (700, 150), 2)]),
    "sunrise-sun-far": ("light", [Arrow((613, 233), (30, 170), 2)]),
    "sunrise-tree": ("standing", [Arrow((340, 235), (245, 235), 10)]),
    "sunset-sun": ("light", [Arrow((614, 246), (560, 200), 1.5)]),
    "sunset-bollard": ("standing", [_BOLLARD]),
    "sunset-bollard-far": ("standing", [Arrow((292, 322), (950, 335), 7)]),
}
NAMES = tuple(_DRAGS)


def write_real_cases(folder: Path, hdris: Path, names: tuple[str, ...] = NAMES) -> None:
    (folder / "panoramas").mkdir(parents=True, exist_ok=True)
    for name in names:
        kind, arrows = _DRAGS[name]
        file = name.partition("-")[0] + ".exr"
        shutil.copyfile(hdris / file, folder / "panoramas" / file)
        write_case(folder / name, GRID, arrows, ["real", kind], panorama=f"../panoramas/{file}")
