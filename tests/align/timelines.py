"""Generated events for the aligners of posts and check-ins."""

from dataclasses import replace
from string import ascii_lowercase

import numpy as np
from scipy import sparse

from hinsearch.align.events import Events
from hinsearch.align.problem import Problem, Side

DAY = 86400


def one_hot(numbers, width):
    return sparse.eye_array(width, format="csr", dtype=np.float32)[np.asarray(numbers, int)]


def events_from(size, owners, days, subjects, width):
    """Each event is about one subject, which gives its word, its place and its vector."""
    order = np.argsort(days, kind="stable")
    about = one_hot(np.asarray(subjects)[order], width)
    vectors = about @ np.random.default_rng(0).normal(size=(width, 32)).astype(np.float32)
    owned = one_hot(np.asarray(owners)[order], size).T.tocsr()
    return Events(owned, DAY * np.asarray(days, float)[order], about, about, vectors, vectors[:, :0])


def spelled_out(side):
    """An event for each letter of each name."""
    letters = [
        (node, day, ascii_lowercase.index(letter))
        for node, name in enumerate(side.profile.get("name", ()))
        for day, letter in enumerate(name)
    ]
    return events_from(side.size, *np.reshape(letters, (-1, 3)).T, len(ascii_lowercase))


def with_events(problem, both=None):
    """The problem with these events, or with events that tell as much as its names."""
    return replace(problem, read_events=lambda: both or [spelled_out(problem.left), spelled_out(problem.right)])


def habits(size=120, posts=12, subjects=60, favourites=3, spread=5, seed=0):
    """People who post about their favourite subjects in two networks, within `spread` days of a day of their own.

    Gives the problem, in which half of them are known, and the other pairs.
    """
    random = np.random.default_rng(seed)
    liked = random.integers(subjects, size=(size, favourites))
    busiest = random.integers(3000, size=size)
    people = np.arange(size).repeat(posts)
    numbers = np.arange(size), random.permutation(size)
    both = [
        events_from(
            size,
            own[people],
            busiest[people] + spread * random.random(len(people)),
            liked[people, random.integers(favourites, size=len(people))],
            subjects,
        )
        for own in numbers
    ]
    known, hidden = np.split(np.column_stack(numbers), 2)
    return with_events(Problem(Side(size), Side(size), known), both), hidden
