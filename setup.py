"""Place the top-level schemas/ and data/ folders inside the installed package. The rest is in pyproject.toml."""

from setuptools import find_packages, setup

BUNDLED = {"hinsearch.schemas": "schemas", "hinsearch.data": "data"}

setup(
    packages=[*find_packages(include=["hinsearch", "hinsearch.*"]), *BUNDLED],
    package_dir=BUNDLED,
    package_data={
        "hinsearch": ["py.typed"],
        "hinsearch.web": ["static/*", "static/vendor/*"],
        **{name: ["*"] for name in BUNDLED},
    },
)
