tare_module(export tare_analysis)
