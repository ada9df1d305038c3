"""Run every benchmark, or those named. Exits 1 if a target is missed."""

import sys

from tests.benchmarks.batches import batches
from tests.benchmarks.benefit import benefit
from tests.benchmarks.clusters import clusters
from tests.benchmarks.coverage import coverage
from tests.benchmarks.designs import designs
from tests.benchmarks.doubts import doubts
from tests.benchmarks.engine import engine
from tests.benchmarks.gaps import gaps
from tests.benchmarks.gates import gates
from tests.benchmarks.growth import growth
from tests.benchmarks.independent import independent
from tests.benchmarks.large import large
from tests.benchmarks.load import burst, steady
from tests.benchmarks.measure import missed
from tests.benchmarks.noticing import noticing
from tests.benchmarks.python import python
from tests.benchmarks.reading import reading
from tests.benchmarks.refusals import refusals
from tests.benchmarks.sampling import sampling
from tests.benchmarks.sequences import sequence_speed, sequences
from tests.benchmarks.speed import speed
from tests.benchmarks.spots import spot_speed, spots
from tests.benchmarks.starvation import overload, starvation
from tests.benchmarks.thresholds import guarantees, risk_speed, risks
from tests.benchmarks.unlabelled import unlabelled, unlabelled_speed

SIMULATIONS = (coverage, sampling, independent, gaps, clusters, gates, spots, benefit, unlabelled)
SIMULATIONS += (designs, guarantees, risks, noticing, sequences)
SPEEDS = (speed, python, engine, reading, growth, large)
SPEEDS += (batches, spot_speed, unlabelled_speed, risk_speed, sequence_speed)
TIMED = (*SPEEDS, refusals, starvation, overload, burst, steady)
BENCHMARKS = {benchmark.__name__: benchmark for benchmark in (*TIMED, doubts, *SIMULATIONS)}

if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
    sys.exit(f"Unknown: {', '.join(unknown)}. The benchmarks are {', '.join(BENCHMARKS)}.")
for name in sys.argv[1:] or BENCHMARKS:
    print(name)
    BENCHMARKS[name]()
sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)
