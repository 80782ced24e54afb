"""What a profiled run's counts mean. `watched` reads them.

occupancy   how many blocks a card's multiprocessor holds
advice      a waste, its cure, and how wastes are ranked
memory      the wastes of single lines in global and shared memory
kernels     the wastes of a whole kernel: its launch, its branches and its repeated loads
profile     puts them together for a run, and gives the JSON
explaining  gives the text
"""
