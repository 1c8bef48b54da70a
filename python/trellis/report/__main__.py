"""Draw an HTML report of a result. Further pairs of sample and result are overlaid on the first."""

import argparse
import sys
from pathlib import Path

from .. import read_calibration, read_result, read_sample
from .._scoring import FINDABLE_LAYERS
from . import Run, write_report


def eta_range(text: str) -> tuple[float, float]:
    low, colon, high = text.rpartition(":")
    return float(low) if colon else -float(high), float(high)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="trellis-report", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="SAMPLE RESULT")
    parser.add_argument("-o", "--output", type=Path, default=Path("report.html"), help="default: %(default)s")
    parser.add_argument("--frame", type=int, help="the rof of layer 0 to display; default: a busy but legible one")
    parser.add_argument("--pt", type=float, help="lowest pT in GeV, as in trellis score")
    parser.add_argument(
        "--eta",
        type=eta_range,
        default=(None, None),
        help="largest |eta|, or LOW:HIGH, as in trellis score; write --eta=-3:-2",
    )
    parser.add_argument("--layers", type=int, default=FINDABLE_LAYERS, help="fewest layers of a findable particle")
    parser.add_argument("--calibration", type=Path, metavar="FOLDER", help="add its summary and its residuals")
    parser.add_argument("--pictures", type=Path, metavar="FOLDER", help="also save each picture there, as a PNG file")
    arguments = parser.parse_args(argv)
    if len(arguments.folders) % 2:
        parser.error("each SAMPLE needs a RESULT")
    low, high = arguments.eta
    try:
        runs = [
            Run(str(result), read_sample(sample), read_result(result), arguments.pt, high, low, arguments.layers)
            for sample, result in zip(arguments.folders[::2], arguments.folders[1::2], strict=True)
        ]
        calibration = read_calibration(arguments.calibration) if arguments.calibration else None
        write_report(
            runs, arguments.output, frame=arguments.frame, pictures=arguments.pictures, calibration=calibration
        )
    except (ValueError, TypeError, OSError, EOFError) as error:
        sys.exit(f"trellis-report: {error}")


if __name__ == "__main__":
    main()
