"""The peer of a cold start: from the generated bibliography's files to one author's top 10 along APTPA by PathSim.

python script.py FOLDER AUTHOR. It knows that ids are row numbers, checks nothing and keeps nothing.
"""

import sys
from pathlib import Path

import numpy as np
from pyarrow import csv
from scipy import sparse


def main(folder: Path, author: int) -> None:
    def table(name: str):
        return csv.read_csv(folder / f"{name}.tsv", parse_options=csv.ParseOptions(delimiter="\t"))

    def matrix(name: str, shape: tuple[int, int]) -> sparse.csr_array:
        ends = tuple(column.to_numpy().astype(np.int32) for column in table(name).columns)
        return sparse.csr_array((np.ones(len(ends[0])), ends), shape=shape).sign()

    names, papers, terms = table("author")["name"], len(table("paper")), len(table("term"))
    half = matrix("writes", (len(names), papers)) @ matrix("mentions", (papers, terms))
    squares = sparse.csr_array((half.data**2, half.indices, half.indptr), shape=half.shape).sum(axis=1)
    scores = 2 * (half @ half[[author]].toarray()[0]) / (squares[author] + squares)
    scores[author] = 0
    best = np.argpartition(-scores, 10)[:10]
    for other in best[np.argsort(-scores[best])]:
        print(names[other], f"{scores[other]:.4f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
