"""Guided search: examples choose the paths and their weights.

The predictor `ranks` finds the path that the examples name:

1. Candidates (guide.py). If the schema has few paths between the two types, all are candidates. Otherwise the paths
   that join the query to its first examples are traced, and the strongest are kept. Paths that are too costly to
   index are passed over.
2. Chances (model.py). A softmax regression gives the chance that each candidate was meant. Its features (features.py)
   say where the examples stand in the path's own ranking. It is trained on queries drawn from the graph (trainer.py),
   and on a user's labels if there are any (train.py). The paths of those labels join the candidates, and may have
   conditions or more steps than `max_steps`.
3. Weights (`model.weigh`). Each chance is divided by the sum of the path's best scores, and the likeliest path stays
   the heaviest.
4. Doubt. If the examples are not all on the likeliest path's first page, the chances are flattened. If they lie beyond
   `features.DEPTH`, that path need not stay the heaviest, and a note says so.

The predictor `learned` (adapt.py) mixes this with the ranking without a path.

The predictor `paper` follows Wang, Guo and Lu, "基于用户导向的异构网络语义预测算法研究". It has their one feature, the
normalised path count, and takes the chances as the weights, without steps 3 and 4. It departs from the paper here:

- The feature is the count's logarithm, and the paper's term for the path's length is left out.
- The paper does not say where its labels come from. Here they are the drawn queries.
- Each path's coefficients are shared ones plus its own, so that a path outside the training set can be weighed.
- They are fitted as logistic regressions of the meant path against each other path, by Newton's method.
"""
