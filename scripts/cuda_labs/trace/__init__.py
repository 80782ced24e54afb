"""Who wrote this, from what? The Python side of executor/trace.

question    says what to trace, in the environment of a watched run
copies      follows a downloaded byte back to its allocation
records     reads the steps of threads from the run's log
layout      turns bytes into members and values
naming      gives an access the kernel's name for its array
reading     picks the launch and the thread that answer the question
telling     prints a trace
tiles       tells the reads of a thread from the loads that only fill a tile
neighbours  draws the cells that were read around the one that was written
page        writes a launch as one HTML file, which page.js draws
row_length  guesses how wide a grid is, for the page
"""
