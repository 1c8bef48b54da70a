#!/usr/bin/env python3
"""Cut the bundled samples from the full ones: cut_samples.py FULL_SAMPLES_FOLDER OUTPUT_FOLDER."""

import argparse
import csv
import gzip
import io
import json
import shutil
from pathlib import Path

Row = dict[str, str]

# A cut holds the collisions before this time in ns, a boundary of the longest frames unless they are staggered.
END_TIMES = {
    "its2-pbpb": 6 * 14820,
    "its2-pp": 80 * 4940,
    "its2-pp-damaged": 30 * 4940,
    "its2-raw": 40 * 4940,
    "alice3-pbpb": 9 * 1000,
    "alice3-13-pp": 3 * 1000,
    "pixel-ttbar": 4 * 25,
}


def read(path: Path) -> list[Row]:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return list(csv.DictReader(io.StringIO(content.decode())))


def write(path: Path, rows: list[Row]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    content = text.getvalue().encode()
    path.write_bytes(gzip.compress(content, mtime=0) if path.suffix == ".gz" else content)


def cut(full: Path, output: Path, end_time: int) -> None:
    layers = json.loads((full / "detector.json").read_text())["layers"]
    vertices = [row for row in read(full / "vertices.csv") if float(row["t"]) < end_time]
    kept_vertices = {row["vertex_id"] for row in vertices}
    particles = read(full / "particles.csv.gz")
    later_particles = {row["particle_id"] for row in particles if row["vertex_id"] not in kept_vertices}
    truth = {row["hit_id"]: row for row in read(full / "truth.csv.gz")}

    def starts_in_time(layer: str, frame: str) -> bool:
        frames = layers[int(layer)]
        return bool(frames["rof_offset_ns"] + int(frame) * frames["rof_length_ns"] < end_time)

    def is_kept(hit: Row) -> bool:
        # Staggered frames straddle any end, and would hold fragments of later collisions.
        return starts_in_time(hit["layer"], hit["rof"]) and truth[hit["hit_id"]]["particle_id"] not in later_particles

    hits = [row for row in read(full / "hits.csv.gz") if is_kept(row)]
    output.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(full / "detector.json", output / "detector.json")
    write(output / "hits.csv.gz", hits)
    write(output / "truth.csv.gz", [truth[hit["hit_id"]] for hit in hits])
    write(output / "particles.csv.gz", [row for row in particles if row["vertex_id"] in kept_vertices])
    write(output / "vertices.csv", vertices)
    if (full / "digits.csv.gz").exists():
        layer_of = {row["module_id"]: row["layer"] for row in read(full / "modules.csv.gz")}
        digits = [row for row in read(full / "digits.csv.gz") if starts_in_time(layer_of[row["module_id"]], row["rof"])]
        shutil.copyfile(full / "modules.csv.gz", output / "modules.csv.gz")
        write(output / "digits.csv.gz", digits)
    print(f"{output}: {len(vertices)} collisions, {len(hits)} hits")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("full", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    if arguments.full.resolve() == arguments.output.resolve():
        parser.error("the cuts would overwrite the full samples")
    for name, end_time in END_TIMES.items():
        cut(arguments.full / name, arguments.output / name, end_time)


if __name__ == "__main__":
    main()
