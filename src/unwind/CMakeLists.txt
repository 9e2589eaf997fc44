tare_module(unwind)
tare_module_for_programs(unwind)
