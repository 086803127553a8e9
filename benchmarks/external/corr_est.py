"""GNU Radio's `corr_est_cc` over a file of complex64. It runs in the system's Python, where GNU Radio is."""

import sys
import time

import numpy as np
from gnuradio import blocks, digital, gr

samples, preamble = (np.fromfile(path, np.complex64) for path in sys.argv[1:3])
total, rates = 50_000_000, []
for _ in range(3):
    graph, source = gr.top_block(), blocks.vector_source_c(samples.tolist(), True)
    chain = [
        source,
        blocks.head(8, total),
        digital.corr_est_cc(preamble.tolist(), 1, 0, 0.5),
        blocks.null_sink(8),
    ]
    graph.connect(*chain)
    started = time.perf_counter()
    graph.run()
    rates.append(total / (time.perf_counter() - started))
print(max(rates))
