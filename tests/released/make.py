"""Write the files in this folder, from invented data. They are made once, by the release that they are named after.

Run it from a checkout of that release: PYTHONPATH=. python PATH/TO/make.py 9506f29
"""

import json
import random
import sys
import tempfile
from pathlib import Path

import hinsearch
from tests.graphs import write_schema

rng = random.Random(0)
names = [f"{first} {last}" for first in ("Zoë", "Omar", "Ines") for last in ("Quill", "O'Vale", "Marsh", "Tern")]
knows = sorted({tuple(sorted(rng.sample(range(12), 2))) for _ in range(24)})
relations = {
    "writes author paper": [(n % 12, rng.randrange(16), rng.choice([0.1, 1, 2.5])) for n in range(48)],
    "cites paper paper directed": [(paper, rng.randrange(paper)) for paper in range(1, 16)],
    "knows author author": knows,
    "follows user user": knows,
    "same author user": [(node, node) for node in range(0, 12, 3)],
}
nodes = {
    "author": [("id", "name", "room"), *((node, name, f"00{node}") for node, name in enumerate(names))],
    "paper": [("id", "name", "year"), *((node, f"Study {node}", 2000 + node) for node in range(16))],
    "user": [("id", "name"), *((node, name.lower()) for node, name in enumerate(names))],
}
paths = ["APA", "author-paper -cites-> paper-author"]
stem = Path(__file__).with_name(sys.argv[1])
with tempfile.TemporaryDirectory() as folder:
    hinsearch.load(f"{stem}.sqlite", write_schema(Path(folder), relations, nodes))
with hinsearch.open(f"{stem}.sqlite") as graph:
    graph.align("same", k=3)
    labels = [(f"author:{n}", f"author:{graph.similar(f'author:{n}', 'APA')[0].id}", "APA") for n in range(4)]
    graph.train(labels, f"{stem}-model.json")
    found = graph.lookup("author:1")
    answers = {
        "info": graph.info(),
        "similar": {path: graph.similar("author:1", path).records() for path in paths},
        "guided": graph.similar(
            "author:1", ["APA", "APAPA", "AAA"], like="author:2", predictor=f"{stem}-model.json"
        ).to_dict(),
        "alignments": graph.alignments(),
        "lookup": found.to_dict(),
    }
Path(f"{stem}-answers.json").write_text(json.dumps(answers, indent=1) + "\n")
