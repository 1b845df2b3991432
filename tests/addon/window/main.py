"""Play the chosen scenarios in one Blender, and write down how each failed."""

import importlib
import json
import os
import time
import traceback

from in_blender import driver, stage


def play():
    failures = {}
    for scenario in os.environ["SCENARIOS"].split():
        print(f"SCENARIO {scenario}", flush=True)
        start = time.monotonic()
        module, name = scenario.split(".")
        try:
            yield from getattr(importlib.import_module(module), name)()
            failures[scenario] = ""
        except Exception:
            notice = stage.addon("session.notices").latest
            picture = yield from driver.screenshot(scenario)
            failures[scenario] = f"{traceback.format_exc()}{notice}\nSee {picture}"
            yield from driver.press("ESC")
        print(f"{time.monotonic() - start:.0f} s")
    (driver.FOLDER / "failures.json").write_text(json.dumps(failures))


driver.run(play())
