tare_module(python)
tare_module_for_programs(python)
