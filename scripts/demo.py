"""Move the dog in the bundled courtyard across the seam. The results go to `out/`."""

from environment import ROOT, prepare, run

if __name__ == "__main__":
    python = prepare()
    (ROOT / "out").mkdir(exist_ok=True)
    files = "core/spheredrag/samples/courtyard.exr", "-o", "out/courtyard.exr"
    drag = "--drag", "75,345:975,350"
    run(python, "-m", "spheredrag", "edit", *files, *drag, "--preview", "out/before-after.png")
    print("Open out/before-after.png to see what changed.")
