"""The words that an edit chooses between. Free of imports, for the command line's help."""

from typing import Literal

Engine = Literal["auto", "diffusion", "warp"]
Preset = Literal["fast", "paper"]
Mode = Literal["auto", "move", "stretch", "copy", "remove"]
SubjectKind = Literal["auto", "light", "object"]
Anchor = Literal["auto", "sky", "standing", "flat", "wall"]
