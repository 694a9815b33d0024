"""Charts as server-drawn SVG, styled by static/charts.css.

Geometry goes in SVG attributes, as percentages: the content security policy forbids inline
styles, and text keeps its size on a narrow screen.
"""
