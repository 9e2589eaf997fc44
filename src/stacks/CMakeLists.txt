tare_module(stacks tare_unwind tare_symbols tare_store)
