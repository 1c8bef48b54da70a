"""Has ACTS simulate pions in the pixels of its generic detector, and write all that `trellis convert acts` reads.

It needs the package pyacts, and takes the folder to write to.
"""

import json
import sys
import tempfile
from pathlib import Path

import acts
import acts.examples
import acts.examples.json
import acts.json
from acts.examples import simulation

PITCH, THICKNESS, HALF_SIZES = 0.05, 0.15, {"binX": 8.4, "binY": 36}  # mm, of the pixel sensors
QUIET = acts.logging.ERROR

folder = Path(sys.argv[1])
folder.mkdir(parents=True)
detector = acts.examples.GenericDetector(buildLevel=1, logLevel=QUIET)
geometry = detector.trackingGeometry()
field = acts.ConstantBField(acts.Vector3(0, 0, 2 * acts.UnitConstants.T))
random = acts.examples.RandomNumbers(seed=1)
steps = acts.examples.Sequencer(events=4, numThreads=1, logLevel=QUIET, trackFpes=False)

# detectors.csv has the sensors, and material-map.json the material.
steps.addWriter(
    acts.examples.CsvTrackingGeometryWriter(
        level=QUIET, trackingGeometry=geometry, outputDir=str(folder), writePerEvent=False
    )
)
acts.examples.json.JsonMaterialWriter(
    level=QUIET,
    converterCfg=acts.json.MaterialMapJsonConverter.Config(),
    fileName=str(folder / "material-map"),
    writeFormat=acts.examples.json.JsonFormat.Json,
).write(geometry)

simulation.addParticleGun(
    steps,
    momentumConfig=simulation.MomentumConfig(0.5, 10, transverse=True, logUniform=True),
    etaConfig=simulation.EtaConfig(-3.5, 3.5, uniform=True),
    particleConfig=simulation.ParticleConfig(20, acts.PdgParticle.ePionPlus, randomizeCharge=True),
    multiplicity=5,
    vtxGen=acts.examples.GaussianVertexGenerator(
        mean=acts.Vector4(0, 0, 0, 0), stddev=acts.Vector4(0.0125, 0.0125, 55.5, 0)
    ),
    rnd=random,
)
simulation.addFatras(steps, geometry, field, rnd=random, inputParticles="particles_generated", outputDirCsv=folder)

axes = [
    {"value": name, "type": "equidistant", "option": "open", "min": -half, "max": half, "bins": round(2 * half / PITCH)}
    for name, half in HALF_SIZES.items()
]
pixels = {"indices": [0, 1], "segmentation": {"binningdata": axes}, "thickness": THICKNESS}
digitization = {
    "acts-geometry-hierarchy-map": {"format-version": 0, "value-identifier": "digitization-configuration"},
    "entries": [{"value": {"geometric": pixels | {"threshold": 0, "digital": False}}}],
}
with tempfile.TemporaryDirectory() as scratch:
    config = Path(scratch, "digitization.json")
    config.write_text(json.dumps(digitization))
    simulation.addDigitization(steps, geometry, field, digiConfigFile=config, rnd=random, outputDirCsv=folder)
    steps.run()
