"""The HTTP API and the explorer page: a thin layer on the Python API.

The page is plain JavaScript modules and CSS in static/. It has no build step, loads nothing from other sites, and
follows the system's light or dark theme. static/vendor/ holds `dist/dagre.esm.js` of dagre 3.1.5
(https://github.com/dagrejs/dagre), unchanged from npm and with its MIT licence. It lays out the schema.
"""
