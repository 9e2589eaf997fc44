tare_module(wire)
tare_module_for_programs(wire)
