tare_module(record tare_stacks tare_wire m)
